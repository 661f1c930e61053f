# Compiles and links the files that the configuration chose.

sources := $(strip $(chosen))
libraries := $(addprefix -l,$(sort $(foreach file,$(sources),$(libraries-of-$(file))))) -lelf -lz -lm

warnings := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wold-style-definition \
	-Wformat=2 -Wno-format-nonliteral -Wundef -Wvla -Wpointer-arith -Wwrite-strings \
	-Wimplicit-fallthrough -Wno-missing-field-initializers $(if $(filter 1,$(WERROR)),-Werror)
gcc_warnings := -Wduplicated-cond -Wlogical-op -Wno-format-truncation -Wno-format-zero-length
clang_warnings := -Wmissing-variable-declarations -Wno-format-zero-length

# As flags, not as a header, the configuration leaves no trace in the files that do not test it, so
# ccache shares their objects between configs.
config_flags := $(O)/generated/config.flags
language := -std=gnu11 -I. -I$(O) @$(config_flags) -D_GNU_SOURCE \
	-D_FILE_OFFSET_BITS=64 -DOPBOX_VERSION='"$(VERSION)"' -funsigned-char -fno-math-errno
common_flags := $(language) $(warnings) -ffunction-sections -fdata-sections \
	-ffile-prefix-map="$(CURDIR)"=. $(if $(sysroot),-ffile-prefix-map=$(sysroot)=sysroot)

static_flags := $(common_flags) $(if $(compiler_is_clang),$(clang_warnings),$(gcc_warnings)) \
	-Os $(size_flags) -g1 -fno-unwind-tables -fno-asynchronous-unwind-tables $(CPPFLAGS) $(CFLAGS)
wrap_allocations := -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc
watch_allocations := $(if $(wildcard core/sys/exhaustion.c),$(wrap_allocations))
# The file has no padding: none between segments, and none for RELRO, which musl does not protect in
# a static program. It loads on kernels with pages of up to 64 KiB.
static_link := -static $(if $(sysroot),-fno-lto) -Wl,--gc-sections,--build-id,-z,noexecstack,-z,noseparate-code,-z,norelro \
	-Wl,-z,max-page-size=65536,-z,common-page-size=16 $(watch_allocations) $(LDFLAGS)
lto := $(if $(filter 1,$(LTO)),-flto $(if $(compiler_is_clang),,-flto-partition=one))

# The binary holds the page packed, as a list of bytes.
page_bytes := $(if $(wildcard core/format/page/page.html),$(O)/generated/page.html.inc)
$(O)/generated/page.html.inc: $(wildcard $(addprefix core/format/page/*.,html css js)) scripts/lib/join-page.awk
	$(call announce,GEN,$@)
	$(Q)awk -f scripts/lib/join-page.awk core/format/page/page.html >$(basename $@)
	$(Q)gzip -9n <$(basename $@) >$(basename $@).gz
	$(Q)od -An -v -tu1 $(basename $@).gz | sed 's/[0-9][0-9]*/&,/g' >$@

# $(call object_rules,DIR,COMMAND): compiles any source file into $(O)/DIR, and again when the
# command changes.
define object_rules
$$(call remember,$(O)/generated/$1.command,$2)
$(O)/$1/%.o: %.c $(O)/generated/$1.command $(config_flags) $(toolchain_stamps) | $(page_bytes)
	$$(call announce,CC,$$@)
	$(Q)mkdir -p $$(@D) && $2 $$(file_flags) -MMD -MP -MT $$@ -c -o $$@ $$<
-include $$(shell find $(O)/$1 -name '*.d' 2>/dev/null)
endef
objects_in = $(patsubst %.c,$(O)/$1/%.o,$2)

$(eval $(call object_rules,obj,$$(CC) $$(static_flags) $$(lto)))
ifdef CONFIG_FAST_SAMPLE_PATH
sample_path := $(addprefix core/,base/cursor.c base/table.c source/perf/drain.c \
	source/perf/record.c source/perf/ring.c source/sink.c unwind/analysis.c unwind/code.c \
	unwind/decode_arm.c unwind/frames.c unwind/interner.c unwind/machine.c unwind/rule.c \
	unwind/unwind.c unwind/walk.c)
$(call objects_in,obj,$(sample_path)): file_flags := -O2 \
	$(if $(compiler_is_clang),,$(patsubst -fno-%,-f%,$(filter -fno-%,$(size_flags))) \
	-fpeel-loops --param=max-completely-peeled-insns=1000)
endif
link_stamp := $(O)/generated/link.command
$(call remember,$(link_stamp),$(static_link) $(sources) $(libraries) $(LDLIBS))

.PHONY: all
all: $(O)/opbox

# Across files, gcc supposes that a call can fail with errno at 0, and warns of what would follow.
$(O)/opbox.debug: $(call objects_in,obj,$(sources)) $(link_stamp)
	$(call announce,LINK,$@)
	$(Q)$(CC) $(filter-out $(warnings),$(static_flags)) $(static_link) $(lto) \
		-Wl,-Map,$(O)/opbox.map -o $@ $(filter %.o,$^) $(libraries) $(LDLIBS)

$(O)/opbox: $(O)/opbox.debug
	$(call announce,STRIP,$@)
	$(Q)$(STRIP) -R .comment -R .ARM.attributes -o $@.new $< && mv $@.new $@

# For the linters and the benchmarks.
.PHONY: print-cc print-flags
print-cc:
	@echo $(CC)
print-flags: $(page_bytes)
	@printf '%s\n' $(filter-out @% -Werror,$(language) $(warnings) $(clang_warnings)) $(strip $(file <$(config_flags)))
