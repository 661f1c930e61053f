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
#include "core/image/debug_parts.h"
#include "core/sys/memory.h"

#define MAX_OPEN_BINARIES 128
#define MAX_SCOPE_DEPTH 256
#define MAX_RANGES_PER_ENTRY (1U << 22)

/* Code of a compilation unit or of a function. */
struct code_range {
	u64 start, end;
	Dwarf_Die entry;
};

typedef VEC(struct code_range) range_list;

struct unit {
	struct {
		u64 offset;
	} key;
	range_list functions;
	struct split_unit *split; /* or NULL */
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

/* Steps through the ranges of an entry's code. */
struct range_walk {
	const struct split_unit *split;
	Dwarf_Die *entry;
	Dwarf_Addr base, start, end;
	ptrdiff_t next; /* negative once something could not be read */
	u32 steps;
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
		vec_free(&unit->functions);
		if (ENABLED(FEATURE_SPLIT_DWARF) && unit->split)
			split_unit_close(unit->split);
		sys_free(unit->split);
	}
	close_dwarf(&index->own);
	close_dwarf(&index->shared);
	debug_sections_free(&index->package.sections);
	vec_free(&index->package.index);
	table_free(&index->units);
	vec_free(&index->unit_ranges);
	sys_free(index);
}

static bool next_range(struct range_walk *walk)
{
	if (walk->steps++ == MAX_RANGES_PER_ENTRY)
		walk->next = -1;
	else if (ENABLED(FEATURE_SPLIT_DWARF) && walk->split)
		walk->next = split_unit_ranges(walk->split, walk->entry, walk->next, &walk->base,
					       &walk->start, &walk->end);
	else
		walk->next = dwarf_ranges(walk->entry, walk->next, &walk->base, &walk->start,
					  &walk->end);
	return walk->next > 0;
}

static void add_ranges(range_list *ranges, const struct split_unit *split, Dwarf_Die *entry)
{
	struct range_walk walk = { split, entry };

	while (next_range(&walk)) {
		struct code_range *range;

		if (walk.start <= 1 || walk.start >= walk.end) /* code that the linker dropped */
			continue;
		range = vec_push(ranges);
		if (!range)
			debug_run_out();
		*range = (struct code_range){ walk.start, walk.end, *entry };
	}
}

static int by_start(const void *a, const void *b)
{
	u64 left = ((const struct code_range *)a)->start;
	u64 right = ((const struct code_range *)b)->start;

	return (left > right) - (left < right);
}

static Dwarf_Die *entry_at(const range_list *ranges, u64 address)
{
	u32 low = 0, high = ranges->len;

	while (low < high) {
		u32 middle = low + (high - low) / 2;

		if (ranges->at[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && address < ranges->at[low - 1].end ? &ranges->at[low - 1].entry : NULL;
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
	if (!open_dwarf(&index->own, file->big_endian))
		return;
	if (debug_load_shared(&owner, file, &index->shared.sections) &&
	    open_dwarf(&index->shared, file->big_endian))
		dwarf_setalt(index->own.reader.dwarf, index->shared.reader.dwarf);
	while (!dwarf_get_units(index->own.reader.dwarf, unit, &unit, NULL, NULL, &entry, NULL))
		add_ranges(&index->unit_ranges, NULL, &entry);
	vec_sort(&index->unit_ranges, by_start);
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

static int add_function(Dwarf_Die *function, void *user)
{
	struct unit *unit = user;

	add_ranges(&unit->functions, unit->split, function);
	return DWARF_CB_OK;
}

static bool open_split(struct line_index *index, const struct debug_owner *owner, struct unit *unit,
		       Dwarf_Die *skeleton)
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

static const struct unit *unit_of(struct line_index *index, const struct debug_owner *owner,
				  Dwarf_Die *entry)
{
	__typeof__(index->units.at->key) key = { dwarf_dieoffset(entry) };
	u32 known = index->units.len, id = table_intern(&index->units, &key);
	struct unit *unit;

	if (id == NONE)
		debug_run_out();
	unit = &index->units.at[id];
	if (id == known) {
		if (ENABLED(FEATURE_SPLIT_DWARF) && open_split(index, owner, unit, entry))
			entry = &unit->split->entry;
		dwarf_getfuncs(entry, add_function, unit, 0);
		vec_sort(&unit->functions, by_start);
	}
	return unit;
}

/* Moves to the child that holds the address. As libdw: 0 when found, 1 if not, -1 if unreadable. */
static int enter_scope(const struct unit *unit, Dwarf_Die *scope, u64 address)
{
	int rc;

	for (rc = dwarf_child(scope, scope); !rc; rc = dwarf_siblingof(scope, scope)) {
		struct range_walk walk = { unit->split, scope };

		if (dwarf_tag(scope) == DW_TAG_invalid)
			return -1;
		while (next_range(&walk))
			if (address >= walk.start && address < walk.end)
				return 0;
		if (walk.next < 0)
			return -1;
	}
	return rc;
}

static const char *function_name(Dwarf_Die *function)
{
	static const unsigned names[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name };
	Dwarf_Attribute attribute;

	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		if (dwarf_attr_integrate(function, names[i], &attribute))
			return dwarf_formstring(&attribute);
	return NULL;
}

/*
 * Fills `chain` with the function and those inlined at the address, outermost first. A chain with
 * a gap would show calls that were never made, so it gives none unless all can be read.
 */
static u32 inlined_chain(const struct unit *unit, u64 address, Dwarf_Die *chain)
{
	const Dwarf_Die *function = entry_at(&unit->functions, address);
	Dwarf_Die scope;
	u32 count = 1;

	if (!function)
		return 0;
	scope = chain[0] = *function;
	for (u32 depth = 1; depth < MAX_SCOPE_DEPTH; depth++) {
		int rc = enter_scope(unit, &scope, address);
		const char *name;

		if (rc)
			return rc < 0 ? 0 : count;
		if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine)
			continue;
		name = function_name(&scope);
		if (!name || !name[0])
			return 0;
		chain[count++] = scope;
	}
	return 0;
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
	Dwarf_Die *unit = index ? entry_at(&index->unit_ranges, address) : NULL;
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
	depth = room > 1 ? inlined_chain(unit_of(index, &owner, unit), address, chain) : 0;
	if (!depth)
		return 1;
	for (; depth--; count++) {
		const char *name = function_name(&chain[depth]);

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
	if (setjmp(out_of_memory)) {
		symbolizer->out_of_memory = true;
		return 0;
	}
	return find_lines(symbolizer, &symbolizer->binaries.at[binary], address, lines, room);
}
