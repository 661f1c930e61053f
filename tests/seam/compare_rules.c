/*
 * Adds the applet `compare-rules FILE ADDRESSES`, which checks the rules that are inferred from a
 * file's instructions against those that its compiler wrote. ADDRESSES has a line for each
 * instruction: its address in hex (plus 1 for Thumb), then 1 if a call returns to it, else 0.
 * It prints each address with a verdict.
 */

#include <stdio.h>
#include <stdlib.h>

#include "applets/applet.h"
#include "core/sys/file.h"
#include "core/unwind/analysis.h"
#include "core/unwind/arm_frame.h"
#include "core/unwind/cfi.h"

static struct value from_own_registers(const struct rule *rule, u32 slot)
{
	struct value value = rule->caller[slot];

	if (value.base == BASE_CALLER_SP && value.loaded)
		return value_at(rule->caller[SLOT_SP], value.offset);
	return value;
}

static const char *compare(const struct rule *stated, const struct rule *inferred)
{
	for (u32 slot = 0; slot <= SLOT_AUX; slot++) {
		struct value want = from_own_registers(stated, slot);
		struct value got = from_own_registers(inferred, slot);

		/* Around a save or a restore, a value is both in its register and on the stack. */
		if (want.loaded != got.loaded && slot > SLOT_PC)
			continue;
		if (want.base != got.base || want.loaded != got.loaded) {
			if (slot <= SLOT_PC)
				return "other-base";
		} else if (want.offset != got.offset) {
			return "wrong";
		}
	}
	return "same";
}

static int compare_rules(const struct applet *self, char **argv)
{
	static struct analysis analysis;
	static struct code_blocks kept;
	static struct code code;
	int fd = sys_open(AT_FDCWD, argv[1], O_RDONLY, 0), is_caller;
	FILE *addresses = fopen(argv[2], "r");
	const struct isa *isa;
	struct elf_file *elf;
	struct stat status;
	u64 marked;

	(void)self;
	if (!addresses || sys_fstat(fd, &status) || elf_open(&elf, fd, 0, (u64)status.st_size))
		return EXIT_FAILED;
	isa = isa_of_elf(elf->machine);
	while (fscanf(addresses, "%llx %d", &marked, &is_caller) == 2) {
		bool thumb = elf->machine == EM_ARM && marked & 1, found;
		u64 address = marked - thumb;
		struct rule stated, inferred;
		struct cfi_entry entry;
		const char *verdict;

		if (!elf_find_cfi(elf, address - (u64)is_caller, &entry) ||
		    cfi_rule(isa, &entry, address - (u64)is_caller, &stated) != RULE_STATED)
			continue;
		code_open(&code, isa, elf, thumb);
		/* As in a recording, earlier addresses help with later ones. */
		code.kept = &kept;
		code.file = 1;
		if (elf->machine == EM_ARM && !is_caller)
			code.thumb = code_looks_like_thumb(&code, address);
		found = argv[3] ? arm_frame_rule(&code, address, is_caller, &inferred)
				: analyse_code(&analysis, &code, address, is_caller, &inferred);
		verdict = found ? compare(&stated, &inferred) : "none";
		printf("%llx %d %s\n", address, is_caller,
		       code.thumb == thumb ? verdict : "wrong-state");
	}
	elf_close(elf);
	return fclose(addresses) || fflush(stdout);
}

APPLET(compare_rules, .name = "compare-rules", .summary = "", .main = compare_rules);
