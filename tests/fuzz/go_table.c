/* Go's table of functions. The first byte chooses the word size, the byte order and the section. */
#include <stdlib.h>

#include "core/image/elf_go.h"
#include "tests/support/flat_elf.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct lookup lookup = { 0 };
	struct elf_file *elf;

	if (!size)
		return 0;
	elf = flat_elf(data[0] & 1 ? EM_X86_64 : EM_MIPS, data + 1, size - 1);
	elf->big_endian = data[0] & 2;
	elf->segments.at[0].flags |= PF_W;
	if (data[0] & 4)
		flat_elf_add_section(elf, data[0] & 8 ? ".gopclntab" : ".go.buildinfo", 0,
				     size - 1);
	else
		flat_elf_add_segment(elf, PT_NOTE, 0, size - 1);
	for (u64 address = 0x1000; address < 0x1100; address += 24)
		lookup_add(&lookup, address, 0);
	lookup_add(&lookup, UINT64_MAX, 0);
	lookup_sort(&lookup);
	names_from_go(&lookup, elf);
	vec_each(&lookup.queries, query)
		if (query->name && (query->address < query->start || query->address >= query->end))
			abort();
	lookup_free(&lookup);
	elf_close(elf);
	return 0;
}
