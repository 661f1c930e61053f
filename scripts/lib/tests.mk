# Test programs, in two forms; tests/README.md lists the targets.
#   $(O)/san     for this machine, with clang, the sanitizers and Debian's libraries
#   $(O)/static  for ARCH, with the product's toolchain, but without LTO, which defeats --wrap

SAN_CC ?= clang
sanitizers := -fsanitize=address,undefined -fno-sanitize-recover=all
# Coverage counters cost the unit tests little, and let the fuzzers share their objects.
# scripts/lint fails on clang's warnings, so that here they need not hold up a test.
# Every config frees its memory here, so that leaks show.
san_flags := $(filter-out -Werror,$(common_flags)) $(clang_warnings) -O1 -gline-tables-only -gdwarf-4 -fno-omit-frame-pointer \
	$(sanitizers) -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp,stack-depth,pc-table \
	-fsanitize-address-globals-dead-stripping -DCONFIG_FEATURE_CLEAN_UP=1
$(eval $(call object_rules,san,$$(CCACHE) $$(SAN_CC) $$(san_flags)))
$(eval $(call object_rules,static,$$(CC) $$(static_flags)))
static_objects := $(if $(lto),static,obj)

# Wrappers and fuzzer entry points are called by name alone.
$(foreach dir,san static obj,$(O)/$(dir)/tests/%.o): file_flags := -Wno-missing-prototypes

without_main := $(filter-out applets/main.c,$(sources))
support := $(wildcard tests/support/*.c)
test_libraries := -ldw -liberty -llzma -lzstd -lelf -lz -lm $(LDLIBS)

# Every __wrap_NAME that a test's object defines replaces NAME.
wrap_flags = $$(nm $< | sed -n 's/.* T __wrap_/-Wl,--wrap=/p')
link_inputs = $(filter %.o,$^) $(filter %.a,$^) $(test_libraries)

define link_san
$(call announce,LINK,$@)
$(Q)mkdir -p $(@D) && $(SAN_CC) $(sanitizers) $1 -Wl,--gc-sections $(watch_allocations) $(wrap_flags) -o $@ $(link_inputs)
endef

define link_static
$(call announce,LINK,$@)
$(Q)mkdir -p $(@D) && $(CC) $(static_flags) $(static_link) $1 $(wrap_flags) -o $@ $(link_inputs)
endef

$(O)/san/support.a: $(call objects_in,san,$(support))
$(O)/static/support.a: $(call objects_in,$(static_objects),$(support))
$(O)/%/support.a:
	$(Q)mkdir -p $(@D) && rm -f $@ && $(AR) rcs $@ $^

san_rest := $(O)/san/support.a $(link_stamp)
static_rest := $(O)/static/support.a $(link_stamp)

$(O)/san/opbox: $(call objects_in,san,$(sources)) $(link_stamp)
	$(call link_san)
$(O)/san/unit/%: $(call objects_in,san,tests/unit/%.c $(without_main)) $(san_rest)
	$(call link_san)
$(O)/san/seam/%/opbox: $(call objects_in,san,tests/seam/%.c $(sources)) $(san_rest)
	$(call link_san)
$(O)/san/fuzz/%: $(call objects_in,san,tests/fuzz/%.c $(without_main)) $(san_rest)
	$(call link_san,-fsanitize=fuzzer)
# The product without LTO, whose map file tells scripts/size what each source file costs.
$(O)/static/opbox: $(call objects_in,$(static_objects),$(sources)) $(link_stamp)
	$(call link_static,-Xlinker -Map=$@.map)
$(O)/static/unit/%: $(call objects_in,$(static_objects),tests/unit/%.c $(without_main)) $(static_rest)
	$(call link_static)
$(O)/static/seam/%/opbox: $(call objects_in,$(static_objects),tests/seam/%.c $(sources)) $(static_rest)
	$(call link_static)

.PHONY: FORCE
unit-%: $(O)/san/unit/% FORCE
	$(Q)$< $(TEST)
