/* ELF headers, symbols, PLTs, debug links, MiniDebugInfo and compressed sections. */
#include <limits.h>
#include <stdlib.h>

#include "core/image/files.h"
#include "core/image/names.h"
#include "tests/support/memory_file.h"

static void name_code(struct elf_file *elf)
{
	struct lookup lookup = { 0 };

	for (u64 offset = 0; offset < MIN(elf->bytes, 4096); offset += 12)
		lookup_add_offset(&lookup, elf, offset, 0);
	lookup_sort(&lookup);
	names_from_elf(&lookup, elf);
	vec_each(&lookup.queries, query)
		if (query->name && (query->address < query->start || query->address >= query->end))
			abort();
	lookup_free(&lookup);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char fingerprint[BUILD_ID_TEXT_BYTES], found[PATH_MAX];
	byte_buffer content = { 0 };
	struct elf_file *elf;

	if (elf_open(&elf, memory_file(data, size), 0, size))
		return 0;
	elf_fingerprint(elf, fingerprint);
	elf_find_debug(elf, "/dev/null", "/code", ANY_DEBUG_FILE, found);
	vec_each(&elf->sections, section)
		elf_load_section(elf, section, 1 << 16, &content);
	name_code(elf);
	elf_restore_offsets(elf);
	vec_free(&content);
	elf_close(elf);
	return 0;
}
