/* The same bytes as DWARF call frame instructions and as ARM's unwinding instructions. */

#include "core/unwind/cfi.h"
#include "core/unwind/exidx.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct cursor input = cursor_over(data, size, false);
	struct cfi_entry cfi = { .end = 256 };
	struct exidx_entry exidx = { .count = (u32)MIN(size, MAX_EXIDX_OPCODES) };
	struct rule rule;

	cfi.code_factor = cursor_u32(&input);
	cfi.data_factor = (i32)cursor_u32(&input);
	cfi.return_column = (u32)cursor_uint(&input, 1);
	cfi.initial = cfi.program = input;
	cfi.initial.end = cfi.program.at += MIN(cursor_left(&input), 5);
	registry_each(isas, each)
		cfi_rule(*each, &cfi, 200, &rule);
	memcpy(exidx.opcodes, data, exidx.count);
	exidx_rule(isa_of_elf(EM_ARM), &exidx, &rule);
	return 0;
}
