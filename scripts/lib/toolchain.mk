# Chooses the compiler: the user's own if CC or CROSS_COMPILE is set, else that of scripts/deps.

ifeq ($(CROSS_COMPILE)$(filter-out default,$(origin CC)),)
# A build directory remembers its ARCH.
ARCH ?= $(or $(strip $(file <$(O)/generated/arch)),$(shell scripts/lib/host-arch))
OPBOX_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/opbox
sysroot := $(OPBOX_CACHE)/$(ARCH)
arches := $(shell sed -n 's/^all_arches=(\(.*\))/\1/p' scripts/lib/common.sh)
ifeq ($(filter $(ARCH),$(arches)),)
$(error unknown ARCH=$(ARCH); choose from: $(arches))
endif
ifeq ($(wildcard $(sysroot)/libraries.stamp),)
$(error no toolchain for ARCH=$(ARCH); run "scripts/deps $(ARCH)", or set CC or CROSS_COMPILE to your own)
endif
CC := $(sysroot)/bin/cc
tool_prefix := $(strip $(file <$(sysroot)/cross-prefix))
size_flags := $(strip $(file <$(sysroot)/size-flags))
toolchain_stamps := $(wildcard $(sysroot)/*.stamp)
# The warnings were chosen for this compiler; another one may find new things to say.
WERROR ?= 1
else
tool_prefix := $(CROSS_COMPILE)
ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
endif
endif

STRIP ?= $(if $(tool_prefix),$(tool_prefix)strip,$(shell $(CC) -print-prog-name=strip))

isa := $(strip $(shell $(CC) $(CFLAGS) -E -P -x c scripts/lib/isa.in))
ifeq ($(isa),)
$(error "$(CC)" does not run, or targets none of x86_64, aarch64, arm, riscv64 and mips)
endif
compiler_is_clang := $(findstring clang,$(shell $(CC) --version))
ifeq ($(sysroot)$(compiler_is_clang),)
size_flags := $(shell scripts/lib/size-flags $(isa) $(CC) $(CFLAGS))
endif

# ccache is used where it is installed; "make CCACHE=" turns it off.
CCACHE ?= $(shell command -v ccache)
CCACHE := $(CCACHE)
export OPBOX_CC_LAUNCHER := $(CCACHE)
export CCACHE_BASEDIR := $(CURDIR)
