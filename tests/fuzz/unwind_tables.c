/* The first byte chooses an ISA and a kind of table; the rest is that table. */

#include "core/unwind/cfi.h"
#include "core/unwind/exidx.h"
#include "tests/support/flat_elf.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const u16 machines[] = { EM_X86_64, EM_ARM, EM_MIPS, EM_AARCH64 };
	const struct isa *isa;
	struct elf_file *elf;

	if (!size--)
		return 0;
	isa = isa_of_elf(machines[*data & 3]);
	elf = flat_elf(isa->elf_machine, data + 1, size);
	elf->big_endian = *data & 4;
	switch (*data >> 3 & 3) {
	case 0:
		flat_elf_add_section(elf, ".eh_frame", 0, size);
		break;
	case 1:
		flat_elf_add_section(elf, ".debug_frame", 0, size);
		break;
	case 2:
		flat_elf_add_segment(elf, PT_GNU_EH_FRAME, 0, size);
		break;
	default:
		flat_elf_add_segment(elf, PT_ARM_EXIDX, 0, size / 2);
	}
	for (u64 address = FLAT_ADDRESS; address < FLAT_ADDRESS + 64; address += 7) {
		struct elf_function function;
		struct exidx_entry exidx;
		struct cfi_entry cfi;
		struct rule rule;

		if (elf_find_cfi(elf, address, &cfi))
			cfi_rule(isa, &cfi, address, &rule);
		if (elf_find_exidx(elf, address, &exidx))
			exidx_rule(isa, &exidx, &rule);
		if (elf_unwind_bounds(elf, address, &function) &&
		    (address < function.start || address >= function.end))
			__builtin_trap();
	}
	elf_close(elf);
	return 0;
}
