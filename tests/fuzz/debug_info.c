/* An ELF file's debug sections, its link to dwz's file, and the index of a .dwp. */
#include "core/base/cursor.h"
#include "core/image/debug_entries.h"
#include "tests/support/memory_file.h"

static void walk_units(const struct debug_slice slices[DEBUG_PARTS], bool big_endian)
{
	struct debug_reader reader = { 0 };
	Dwarf_Die entry, chain[MAX_SCOPE_DEPTH];
	Dwarf_CU *each = NULL;

	debug_reader_open(&reader, slices, big_endian);
	while (!dwarf_get_units(reader.dwarf, each, &each, NULL, NULL, &entry, NULL)) {
		struct debug_unit unit = { 0 };

		debug_unit_index(&unit, &entry);
		vec_each(&unit.functions, range)
			debug_unit_chain(&unit, range->start + (range->end - range->start) / 2,
					 chain);
		vec_free(&unit.functions);
	}
	debug_reader_close(&reader);
}

/* The ids that it lists are those worth asking for. */
static void walk_package(const struct elf_file *elf)
{
	struct debug_slice slices[DEBUG_PARTS];
	struct debug_package package = { 0 };

	debug_load_named(elf, "cu_index", &package.index);
	debug_sections_load(&package.sections, elf, true);
	for (u32 at = 0; at + 8 <= MIN(package.index.len, 80); at += 8) {
		struct cursor in = cursor_over(package.index.at + at, 8, elf->big_endian);

		if (debug_package_find(&package, elf->big_endian, cursor_u64(&in), slices))
			walk_units(slices, elf->big_endian);
	}
	debug_sections_free(&package.sections);
	vec_free(&package.index);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct debug_sections sections = { 0 };
	struct debug_slice slices[DEBUG_PARTS];
	struct shared_link link;
	struct elf_file *elf;

	if (elf_open(&elf, memory_file(data, size), 0, size))
		return 0;
	shared_link_read(elf, &link);
	debug_sections_load(&sections, elf, false);
	debug_slice_all(&sections, slices);
	walk_units(slices, elf->big_endian);
	debug_sections_free(&sections);
	walk_package(elf);
	elf_close(elf);
	return 0;
}
