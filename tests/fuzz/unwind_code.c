/* The first byte chooses an ISA and Go or C, and the second an address; the rest is code. */

#include "core/unwind/arm_frame.h"
#include "core/unwind/site.h"
#include "tests/support/flat_elf.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const u16 machines[] = { EM_X86_64, EM_ARM, EM_ARM, EM_MIPS, EM_AARCH64, EM_RISCV };
	static struct site_finder finder = { .use_tables = true, .use_frame_pointer = true };
	const struct isa *isa;
	struct elf_file *elf;
	struct site site;

	if (size < 3)
		return 0;
	isa = isa_of_elf(machines[data[0] % ARRAY_LEN(machines)]);
	elf = flat_elf(isa->elf_machine, data + 2, size - 2);
	if (data[0] & 0x80)
		flat_elf_add_section(elf, ".go.buildinfo", 0, 1);
	for (int is_caller = 0; is_caller < 2; is_caller++) {
		u32 offset = data[1] % (u32)(size - 2);

		site_find(&finder, isa, elf, offset, is_caller, &site);
		/* A caller's link register is lost, so no rule may need it. */
		if (is_caller && site.kind == RULE_INFERRED &&
		    value_is(site.rule.caller[SLOT_PC], SLOT_LINK))
			__builtin_trap();
		code_open(&finder.code, isa, elf, false);
		if (isa_is_arm(isa))
			arm_frame_rule(&finder.code, FLAT_ADDRESS + (offset & ~3U), is_caller,
				       &site.rule);
	}
	elf_close(elf);
	return 0;
}
