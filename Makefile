# "make help" lists the targets and variables; docs/building.md says more.
VERSION := 0.1.0
O ?= build
LTO ?= 1
PREFIX ?= /usr/local

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.SECONDARY:
.DEFAULT_GOAL := all

override O := $(patsubst %/,%,$(O))
# "make clean" would take each word for a path to remove.
$(if $(filter 1,$(words $(O))),,$(error O=$(O) must name a directory below /, without blanks))
goals := $(or $(MAKECMDGOALS),all)
setup_goals := $(filter %config clean help dist,$(goals))
Q := $(if $(filter 1,$(V)),,@)
announce = $(if $(Q),$(if $(findstring s,$(firstword $(MAKEFLAGS))),@:,@printf '  %-5s %s\n' $1 $2),@:)

ifneq ($(and $(setup_goals),$(word 2,$(goals))),)

# A goal that changes the configuration must end before the next goal reads it, even with -j.
.PHONY: $(goals) one-by-one
$(goals): one-by-one
	@:
one-by-one:
	$(Q)set -e; for goal in $(goals); do $(MAKE) $$goal; done

else ifneq ($(filter clean help dist,$(goals)),)

.PHONY: clean help dist
clean:
	$(Q)rm -rf $(addprefix $(O)/,obj san static share opbox opbox.debug opbox.map)
dist:
	$(Q)scripts/dist
help:
	@cat scripts/lib/help.txt

else

include scripts/lib/toolchain.mk
export OPBOX_ISA := $(isa)
configure := scripts/lib/configure $(O)
$(shell $(configure) scan)
$(if $(filter 0,$(.SHELLSTATUS)),,$(error cannot write to $(O); choose another directory with O=DIR))

# $(call remember,FILE,TEXT) rewrites FILE when TEXT has changed, so that targets can depend on it.
same = $(and $(findstring x$1,x$2),$(findstring x$2,x$1))
remember = $(if $(call same,$(strip $(file <$1)),$(strip $2)),,$(file >$1,$(strip $2)))
$(call remember,$(O)/generated/isa,$(isa))
$(call remember,$(O)/generated/arch,$(ARCH))

ifneq ($(setup_goals),)

.PHONY: FORCE defconfig menuconfig oldconfig olddefconfig savedefconfig randconfig
%_defconfig: FORCE
	@test -f configs/$@ || { echo "no configs/$@; choose from:" $(notdir $(wildcard configs/*)) >&2; exit 1; }
	$(Q)$(configure) defconfig configs/$@
defconfig:
	$(Q)$(configure) defconfig "$(or $(DEFCONFIG:~/%=$(HOME)/%),configs/default_defconfig)"
menuconfig oldconfig olddefconfig randconfig:
	$(Q)$(configure) $@
savedefconfig:
	$(Q)$(configure) savedefconfig=defconfig
	@echo "wrote $(O)/defconfig"

else

$(O)/.config:
	$(Q)$(configure) defconfig configs/default_defconfig
$(O)/generated/config.mk: $(O)/.config Kconfig $(O)/generated/Kconfig $(O)/generated/isa \
		scripts/lib/configure
	$(Q)$(configure) flags
	$(Q)cp $< $@

include $(O)/generated/config.mk $(O)/generated/sources.mk
include scripts/lib/product.mk scripts/lib/install.mk scripts/lib/tests.mk

endif
endif
