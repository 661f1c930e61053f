# "make install", and the man page and completion, which are made from the binary's own help.

prefix := $(DESTDIR)$(PREFIX)
# EMULATOR runs a cross-built binary here, as in EMULATOR=qemu-arm.
run_opbox := $(EMULATOR) $(O)/opbox
schemas := $(wildcard $(addsuffix *.xsd,$(sort $(dir $(filter applets/oprofile/%,$(sources))))))

$(O)/share/help: $(O)/opbox
	$(Q)mkdir -p $(@D) && applets=$$($(run_opbox) --list) && for applet in $$applets; do \
		echo "@applet $$applet" && $(run_opbox) --help $$applet || exit; done >$@

$(O)/share/opbox.1: scripts/lib/man-page.awk packaging/opbox.1.in
$(O)/share/opbox.bash: scripts/lib/completion.awk packaging/opbox.bash.in
$(O)/share/opbox.%: $(O)/share/help scripts/lib/read-help.awk
	$(call announce,GEN,$@)
	$(Q)awk -v version=$(VERSION) -f scripts/lib/read-help.awk -f $(filter-out %/read-help.awk,$(filter %.awk,$^)) \
		$< $(filter %.in,$^) >$@

live_links = $(EMULATOR) '$(prefix)/bin/opbox' --install '$(prefix)/bin'
# A staged tree is for another machine: its links are relative, and this one's PATH has no say.
staged_links = for name in $$(sed -n 's/^CONFIG_APPLET_\(.*\)=y/\1/p' $(O)/.config | tr A-Z_ a-z-); do \
	link='$(prefix)/bin/'$$name; \
	if [ ! -e "$$link" ] && [ ! -L "$$link" ]; then ln -s opbox "$$link" || exit; \
	elif [ "$$(readlink "$$link")" != opbox ]; then echo "skipped $$name: $$link is there already" >&2; fi; \
	done

.PHONY: doc install install-bin install-doc
doc: $(O)/share/opbox.1 $(O)/share/opbox.bash

install-bin: $(O)/opbox
	$(Q)install -D -m 755 $< '$(prefix)/bin/opbox'
	$(Q)$(if $(schemas),install -D -m 644 -t '$(prefix)/share/doc/oprofile' $(schemas))
	$(Q)$(if $(filter 1,$(LINKS)),$(if $(DESTDIR),$(staged_links),$(live_links)))

install-doc: doc
	$(Q)install -D -m 644 -t '$(prefix)/share/man/man1' $(O)/share/opbox.1
	$(Q)install -D -m 644 $(O)/share/opbox.bash '$(prefix)/share/bash-completion/completions/opbox'
	$(Q)install -D -m 644 -t '$(prefix)/share/doc/opbox' README.md CHANGELOG.md
	$(Q)install -D -m 644 -t '$(prefix)/share/doc/opbox/docs' $(wildcard docs/*.md docs/*.png)

install: install-bin
	$(Q)if $(run_opbox) --version >/dev/null 2>&1; then $(MAKE) install-doc; else \
		echo "opbox does not run on this machine, so its manual is left out; EMULATOR=qemu-ISA adds it"; fi
