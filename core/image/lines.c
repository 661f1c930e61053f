//kconfig: config FEATURE_LINES
//kconfig:	bool "Source lines and inlined frames"
//kconfig:	default SET_FULL
//kconfig:	select FEATURE_ZLIB
//kconfig:	help
//kconfig:	  Links libdw, for report --by line and annotate.
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <limits.h>
#include <setjmp.h>

#include "core/base/text.h"
#include "core/image/files.h"
#include "core/image/symbolizer_private.h"
#include "core/sys/memory.h"

#define MAX_OPEN_BINARIES 128
#define MAX_EMBEDDED_BYTES (1U << 30)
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
};

struct dwarf_source {
	Elf *parsed;
	Dwarf *dwarf;
	byte_buffer bytes; /* of a file that libelf cannot read in place */
};

struct line_index {
	struct elf_cache cache;
	struct dwarf_source own, shared; /* dwz moves what files have in common to another */
	struct elf_file *shared_file;
	range_list unit_ranges; /* not from .debug_aranges, which clang leaves out */
	TABLE(struct unit) units;
};

/* libdw's handler for lack of memory must not return, so all here leave that way. */
static jmp_buf out_of_memory;

static __attribute__((noreturn)) void run_out(void)
{
	longjmp(out_of_memory, 1);
}

static void open_dwarf(struct dwarf_source *source, const struct elf_file *file)
{
	elf_version(EV_CURRENT);
	if (!file->base && !file->memory)
		source->parsed = elf_begin(file->fd, ELF_C_READ, NULL);
	else if (elf_load(file, 0, file->bytes, MAX_EMBEDDED_BYTES, &source->bytes))
		source->parsed = elf_memory((char *)source->bytes.at, source->bytes.len);
	source->dwarf = source->parsed ? dwarf_begin_elf(source->parsed, DWARF_C_READ, NULL) : NULL;
	if (source->dwarf)
		dwarf_new_oom_handler(source->dwarf, run_out);
}

static void close_dwarf(struct dwarf_source *source)
{
	dwarf_end(source->dwarf);
	elf_end(source->parsed);
	vec_free(&source->bytes);
}

static void release_index(struct elf_cache *cache)
{
	struct line_index *index = (struct line_index *)cache;

	close_dwarf(&index->own);
	close_dwarf(&index->shared);
	elf_close(index->shared_file);
	vec_each(&index->units, unit)
		vec_free(&unit->functions);
	table_free(&index->units);
	vec_free(&index->unit_ranges);
	sys_free(index);
}

static void try_shared(struct line_index *index, const char *path, const char *build_id)
{
	struct file_stamp stamp;

	if (index->shared_file || elf_open_path(&index->shared_file, path, &stamp))
		return;
	if (elf_has_build_id(index->shared_file, build_id)) {
		open_dwarf(&index->shared, index->shared_file);
	} else {
		elf_close(index->shared_file);
		index->shared_file = NULL;
	}
}

/* Left to itself libdw would open any path that the file names, even a FIFO. */
static void open_shared(struct line_index *index, const struct elf_file *file,
			const char *file_path, const word_list *symfs)
{
	const struct elf_section *link = elf_section_named(file, ".gnu_debugaltlink");
	char path[PATH_MAX], build_id[BUILD_ID_TEXT_BYTES];
	Dwarf *const none = (Dwarf *)-1; /* how libdw notes a search that failed */
	byte_buffer content = { 0 };

	if (link && elf_load(file, link->offset, link->bytes, PATH_MAX, &content)) {
		const char *name = (const char *)content.at;
		size_t id_at = MIN(strlen(name) + 1, content.len);

		build_id_format(build_id, content.at + id_at, content.len - id_at);
		TEXT_FORMAT(path, "%.*s%s",
			    name[0] == '/' ? 0 : (int)(path_base(file_path) - file_path), file_path,
			    name);
		try_shared(index, path, build_id);
		vec_each(symfs, dir) {
			TEXT_FORMAT(path, "%s/%s", *dir, name);
			try_shared(index, path, build_id);
		}
	}
	vec_free(&content);
	dwarf_setalt(index->own.dwarf, index->shared.dwarf ? index->shared.dwarf : none);
	if (index->shared.dwarf)
		dwarf_setalt(index->shared.dwarf, none);
}

static void add_ranges(range_list *ranges, Dwarf_Die *entry)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t next = 0;

	for (u32 i = 0; i < MAX_RANGES_PER_ENTRY &&
			(next = dwarf_ranges(entry, next, &base, &start, &end)) > 0;
	     i++) {
		struct code_range *range;

		if (start <= 1 || start >= end) /* code that the linker dropped */
			continue;
		range = vec_push(ranges);
		if (!range)
			run_out();
		*range = (struct code_range){ start, end, *entry };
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
	u32 path = file == elf && binary->paths.code ? binary->paths.code : binary->paths.debug;
	Dwarf_CU *unit = NULL;
	Dwarf_Die entry;

	if (!index)
		run_out();
	index->cache.release = release_index;
	elf->caches[ELF_CACHE_LINES] = &index->cache;
	open_dwarf(&index->own, file);
	if (!index->own.dwarf)
		return;
	open_shared(index, file, symbolizer_text(symbolizer, path), symbolizer->symfs);
	while (!dwarf_get_units(index->own.dwarf, unit, &unit, NULL, NULL, &entry, NULL))
		add_ranges(&index->unit_ranges, &entry);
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

static int add_function(Dwarf_Die *function, void *ranges)
{
	add_ranges(ranges, function);
	return DWARF_CB_OK;
}

static Dwarf_Die *function_at(struct line_index *index, Dwarf_Die *unit_entry, u64 address)
{
	__typeof__(index->units.at->key) key = { dwarf_dieoffset(unit_entry) };
	u32 known = index->units.len, id = table_intern(&index->units, &key);

	if (id == NONE)
		run_out();
	if (id == known) {
		dwarf_getfuncs(unit_entry, add_function, &index->units.at[id].functions, 0);
		vec_sort(&index->units.at[id].functions, by_start);
	}
	return entry_at(&index->units.at[id].functions, address);
}

/* Fills `chain` with the function and those inlined at the address, outermost first. */
static u32 inlined_chain(const Dwarf_Die *function, u64 address, Dwarf_Die *chain)
{
	Dwarf_Die scope = chain[0] = *function;
	u32 count = 1;

	for (u32 depth = 1; depth < MAX_SCOPE_DEPTH && !dwarf_child(&scope, &scope); depth++) {
		while (dwarf_haspc(&scope, address) <= 0)
			if (dwarf_siblingof(&scope, &scope))
				return count;
		if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
			chain[count++] = scope;
	}
	return count;
}

static const char *text_attribute(Dwarf_Die *entry, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

static u32 number_attribute(Dwarf_Die *entry, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(entry, name, &attribute), &value) ? 0 : (u32)value;
}

static u32 function_name(struct symbolizer *symbolizer, Dwarf_Die *function)
{
	static const unsigned names[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name };
	const char *name = NULL;

	for (size_t i = 0; !name && i < ARRAY_LEN(names); i++)
		name = text_attribute(function, names[i]);
	return name ? symbolizer_intern(symbolizer, name) : 0;
}

static u32 file_name(struct symbolizer *symbolizer, Dwarf_Die *unit, const char *file)
{
	const char *dir = text_attribute(unit, DW_AT_comp_dir);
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
	struct source_line site = { .line = number_attribute(callee, DW_AT_call_line) };
	Dwarf_Files *files;

	if (!dwarf_getsrcfiles(unit, &files, NULL))
		site.file =
			file_name(symbolizer, unit,
				  dwarf_filesrc(files, number_attribute(callee, DW_AT_call_file),
						NULL, NULL));
	return site;
}

static __attribute__((noinline)) u32 find_lines(struct symbolizer *symbolizer,
						struct binary *binary, u64 address,
						struct source_line *lines, u32 room)
{
	struct line_index *index = index_of(symbolizer, binary);
	Dwarf_Die *unit = index ? entry_at(&index->unit_ranges, address) : NULL, *function;
	Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, address) : NULL;
	Dwarf_Die chain[MAX_SCOPE_DEPTH];
	u32 depth, count = 0;
	int number;

	if (!row || !room || dwarf_lineno(row, &number))
		return 0;
	lines[0] = (struct source_line){
		0, file_name(symbolizer, unit, dwarf_linesrc(row, NULL, NULL)), (u32)number
	};
	function = room > 1 ? function_at(index, unit, address) : NULL;
	if (!function)
		return 1;
	for (depth = inlined_chain(function, address, chain); depth--; count++) {
		if (count)
			lines[count] = call_site(symbolizer, unit, &chain[depth + 1]);
		lines[count].function = function_name(symbolizer, &chain[depth]);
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
