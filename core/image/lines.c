//kconfig: config FEATURE_LINES
//kconfig:	bool "Source lines and inlined frames"
//kconfig:	default SET_FULL
//kconfig:	select FEATURE_ZLIB
//kconfig:	help
//kconfig:	  Links libdw, for report --by line and annotate.
#include <dwarf.h>
#include <limits.h>
#include <setjmp.h>

#include "core/base/text.h"
#include "core/image/debug_entries.h"
#include "core/sys/exhaustion.h"
#include "core/sys/memory.h"

#define MAX_OPEN_BINARIES 128

struct unit {
	struct {
		u64 offset;
	} key;
	struct debug_unit entries;
};

struct dwarf_source {
	struct debug_sections sections;
	struct debug_reader reader;
};

struct line_index {
	struct elf_cache cache;
	struct dwarf_source own, shared; /* dwz moves what files have in common to another */
	struct debug_package package;
	range_list unit_ranges; /* not from .debug_aranges, which clang leaves out */
	TABLE(struct unit) units;
};

/* libdw's handler for lack of memory must not return, so all here leave that way. */
static jmp_buf out_of_memory;

void debug_run_out(void)
{
	longjmp(out_of_memory, 1);
}

static bool open_dwarf(struct dwarf_source *source, bool big_endian)
{
	struct debug_slice slices[DEBUG_PARTS];

	debug_slice_all(&source->sections, slices);
	return debug_reader_open(&source->reader, slices, big_endian);
}

static void close_dwarf(struct dwarf_source *source)
{
	debug_reader_close(&source->reader);
	debug_sections_free(&source->sections);
}

static void release_index(struct elf_cache *cache)
{
	struct line_index *index = (struct line_index *)cache;

	vec_each(&index->units, unit) {
		vec_free(&unit->entries.functions);
		if (ENABLED(FEATURE_SPLIT_DWARF) && unit->entries.split)
			split_unit_close(unit->entries.split);
		sys_free(unit->entries.split);
	}
	close_dwarf(&index->own);
	close_dwarf(&index->shared);
	debug_sections_free(&index->package.sections);
	vec_free(&index->package.index);
	table_free(&index->units);
	vec_free(&index->unit_ranges);
	sys_free(index);
}

static bool has_lines(const struct elf_file *file)
{
	return file &&
	       (elf_section_named(file, ".debug_line") || elf_section_named(file, ".zdebug_line"));
}

static void build_index(struct symbolizer *symbolizer, struct binary *binary)
{
	struct elf_file *elf = binary->elf, *file = has_lines(elf) ? elf : elf->debug;
	struct line_index *index = sys_alloc(sizeof(*index));
	const struct debug_owner owner = { symbolizer, binary };
	Dwarf_CU *unit = NULL;
	Dwarf_Die entry;

	if (!index)
		debug_run_out();
	index->cache.release = release_index;
	elf->caches[ELF_CACHE_LINES] = &index->cache;
	debug_sections_load(&index->own.sections, file, false);
	binary->paths.is_partial =
		!index->own.sections.at[DEBUG_LINE].len || !index->own.sections.at[DEBUG_INFO].len;
	if (!open_dwarf(&index->own, file->big_endian))
		return;
	if (debug_load_shared(&owner, file, &index->shared.sections) &&
	    open_dwarf(&index->shared, file->big_endian))
		dwarf_setalt(index->own.reader.dwarf, index->shared.reader.dwarf);
	while (!dwarf_get_units(index->own.reader.dwarf, unit, &unit, NULL, NULL, &entry, NULL))
		code_ranges_add(&index->unit_ranges, NULL, &entry);
	code_ranges_sort(&index->unit_ranges);
}

static void close_least_used(struct symbolizer *symbolizer)
{
	struct binary *oldest = NULL;
	u32 open = 0;

	vec_each(&symbolizer->binaries, binary)
		if (binary->elf) {
			open++;
			if (!oldest || binary->last_use < oldest->last_use)
				oldest = binary;
		}
	if (open >= MAX_OPEN_BINARIES) {
		elf_close(oldest->elf);
		oldest->elf = NULL;
	}
}

static struct line_index *index_of(struct symbolizer *symbolizer, struct binary *binary)
{
	binary->last_use = ++symbolizer->uses;
	if (!binary->elf && binary->state == BINARY_FOUND && !binary->lacks_lines) {
		close_least_used(symbolizer);
		binary->wants_lines = true;
		binary->elf = binary_open(symbolizer, binary);
		binary->lacks_lines =
			!binary->elf || !(has_lines(binary->elf) || has_lines(binary->elf->debug));
		if (binary->lacks_lines) {
			elf_close(binary->elf);
			binary->elf = NULL;
		} else {
			build_index(symbolizer, binary);
		}
	}
	return binary->elf ? (struct line_index *)binary->elf->caches[ELF_CACHE_LINES] : NULL;
}

static bool open_split(struct line_index *index, const struct debug_owner *owner,
		       struct debug_unit *unit, Dwarf_Die *skeleton)
{
	unit->split = sys_alloc(sizeof(*unit->split));
	if (!unit->split)
		debug_run_out();
	if (split_unit_open(unit->split, owner, skeleton, &index->own.sections, &index->package))
		return true;
	sys_free(unit->split);
	unit->split = NULL;
	return false;
}

static const struct debug_unit *unit_of(struct line_index *index, const struct debug_owner *owner,
					Dwarf_Die *entry)
{
	__typeof__(index->units.at->key) key = { dwarf_dieoffset(entry) };
	u32 known = index->units.len, id = table_intern(&index->units, &key);
	struct debug_unit *unit;

	if (id == NONE)
		debug_run_out();
	unit = &index->units.at[id].entries;
	if (id == known) {
		if (ENABLED(FEATURE_SPLIT_DWARF) && open_split(index, owner, unit, entry))
			entry = &unit->split->entry;
		else
			unit->is_partial = dwarf_hasattr(entry, DW_AT_dwo_name) ||
					   dwarf_hasattr(entry, DW_AT_GNU_dwo_name);
		debug_unit_index(unit, entry);
	}
	return unit;
}

static u32 file_name(struct symbolizer *symbolizer, Dwarf_Die *unit, const char *file)
{
	const char *dir = debug_text(unit, DW_AT_comp_dir);
	char path[PATH_MAX];

	if (!file)
		return 0;
	if (file[0] == '/' || !dir || (dir[0] != '/' && text_after(file, dir)))
		return symbolizer_intern(symbolizer, file);
	TEXT_FORMAT(path, "%s/%s", dir, file);
	return symbolizer_intern(symbolizer, path);
}

static struct source_line call_site(struct symbolizer *symbolizer, Dwarf_Die *unit,
				    Dwarf_Die *callee)
{
	struct source_line site = { .line = (u32)debug_number(callee, DW_AT_call_line, 0) };
	Dwarf_Files *files;

	if (!dwarf_getsrcfiles(unit, &files, NULL))
		site.file = file_name(
			symbolizer, unit,
			dwarf_filesrc(files, (size_t)debug_number(callee, DW_AT_call_file, 0), NULL,
				      NULL));
	return site;
}

static __attribute__((noinline)) u32 find_lines(struct symbolizer *symbolizer,
						struct binary *binary, u64 address,
						struct source_line *lines, u32 room)
{
	struct line_index *index = index_of(symbolizer, binary);
	Dwarf_Die *unit = index ? code_ranges_find(&index->unit_ranges, address) : NULL;
	Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, address) : NULL;
	const struct debug_owner owner = { symbolizer, binary };
	Dwarf_Die chain[MAX_SCOPE_DEPTH];
	u32 depth, count = 0;
	int number;

	if (!row || !room || dwarf_lineno(row, &number))
		return 0;
	lines[0] = (struct source_line){
		0, file_name(symbolizer, unit, dwarf_linesrc(row, NULL, NULL)), (u32)number
	};
	depth = room > 1 ? debug_unit_chain(unit_of(index, &owner, unit), address, chain) : 0;
	binary->paths.is_partial |= depth == NONE;
	if (!depth || depth == NONE)
		return 1;
	for (; depth--; count++) {
		const char *name = debug_function_name(&chain[depth]);

		if (count)
			lines[count] = call_site(symbolizer, unit, &chain[depth + 1]);
		lines[count].function = name ? symbolizer_intern(symbolizer, name) : 0;
		if (count + 2 == room) /* the last place is the real function's */
			depth = MIN(depth, 1);
	}
	return count;
}

u32 symbolizer_lines(struct symbolizer *symbolizer, u32 binary, u64 address,
		     struct source_line *lines, u32 room)
{
	u32 count;

	if (setjmp(out_of_memory)) {
		sys_on_exhaustion(NULL);
		symbolizer->out_of_memory = true;
		return 0;
	}
	sys_on_exhaustion(debug_run_out);
	count = find_lines(symbolizer, &symbolizer->binaries.at[binary], address, lines, room);
	sys_on_exhaustion(NULL);
	return count;
}
