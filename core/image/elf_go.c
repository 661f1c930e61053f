//kconfig: config FEATURE_GO_NAMES
//kconfig:	bool "Names of stripped Go programs (.gopclntab)"
//kconfig:	default SET_DEFAULT

/*
 * The table starts with a magic number, two zeros, the least size of an instruction and that of a
 * word, and then has words: the number of functions and, from Go 1.16, where its parts lie. The
 * part that we search is a sorted list of pairs: a function's address, and where its record is. A
 * last address ends the list. A record starts with the address again, and where the name is.
 */
#include "core/image/elf_go.h"

#include "core/base/cursor.h"
#include "core/profile/profile.h"
#include "core/sys/memory.h"

#define HEADER_WORDS_AT 8
#define MAX_FUNCTIONS (16U << 20)
#define MAX_SEARCH_STEPS (1U << 17) /* each reads a chunk, or tries a match */
#define MAGIC_BITS 0xfffffff0       /* what all magic numbers share, under the mask */
#define MAGIC_MASK 0xfffffff4

/* Words of the runtime's moduledata, which starts with the table's address, then that of its names. */
enum { MODULE_NAMES = 1, MODULE_MAX_PC = 21, MODULE_TEXT = 22 };

static const struct layout {
	u32 magic;
	u8 names_word, pairs_word; /* of the header; 0 where offsets count from the header itself */
	bool is_relative; /* addresses have 32 bits, and count from the start of Go's code */
} layouts[] = {
	{ 0xfffffffb, 0, 0, false }, /* from Go 1.2 */
	{ 0xfffffffa, 2, 6, false }, /* 1.16 */
	{ 0xfffffff0, 3, 7, true },  /* 1.18 */
	{ 0xfffffff1, 3, 7, true },  /* 1.20 */
};

struct go_table {
	struct elf_cache cache;
	const struct elf_file *elf;
	u64 header, names, pairs, records, text; /* addresses */
	u32 functions;                           /* 0 when there is no table */
	u8 word, field;                          /* the sizes of a word, and of half a pair */
	bool is_relative;
};

static u64 read_number(const struct go_table *table, u64 address, unsigned size)
{
	u8 bytes[8];
	struct cursor in = cursor_over(bytes, elf_read_address(table->elf, address, bytes, size),
				       table->elf->big_endian);

	return cursor_uint(&in, size);
}

/*
 * Calls `accept` with the address of each aligned word that has this value under the mask, in the
 * segments with all of these flags, until it returns true.
 */
static bool search(struct go_table *table, u32 flags, unsigned size, u64 value, u64 mask,
		   bool (*accept)(struct go_table *table, u64 address))
{
	const struct elf_file *elf = table->elf;
	u32 steps = 0;
	u8 chunk[4096];

	vec_each(&elf->segments, segment) {
		u64 at = segment->address + (-segment->address & (size - 1));

		if (segment->type != PT_LOAD || (segment->flags & flags) != flags)
			continue;
		while (at - segment->address < segment->bytes && steps++ < MAX_SEARCH_STEPS) {
			struct cursor in =
				cursor_over(chunk, elf_read_address(elf, at, chunk, sizeof(chunk)),
					    elf->big_endian);

			if (cursor_left(&in) < size)
				break;
			for (; cursor_left(&in) >= size; at += size) {
				if ((cursor_uint(&in, size) & mask) != value)
					continue;
				if (accept(table, at))
					return true;
				steps++;
			}
		}
	}
	return false;
}

static u64 function_start(const struct go_table *table, u32 index)
{
	return table->text +
	       read_number(table, table->pairs + 2ULL * index * table->field, table->field);
}

/* Where a function's record says where its name is; 0 if the record is of another function. */
static u64 name_field(const struct go_table *table, u32 index)
{
	u64 record =
		table->records +
		read_number(table, table->pairs + (2ULL * index + 1) * table->field, table->field);

	if (table->text + read_number(table, record, table->field) != function_start(table, index))
		return 0;
	return record + table->field;
}

/* A linker that put stubs between parts of a huge program has moved the later functions. */
static bool take_text(struct go_table *table, u64 text, u64 end)
{
	if (!text || end - text != function_start(table, table->functions))
		return false;
	table->text = text;
	return true;
}

static bool accept_module(struct go_table *table, u64 module)
{
	u64 word = table->word;

	return read_number(table, module + MODULE_NAMES * word, table->word) == table->names &&
	       take_text(table, read_number(table, module + MODULE_TEXT * word, table->word),
			 read_number(table, module + MODULE_MAX_PC * word, table->word));
}

/* In position-independent files, most linkers leave the module's pointers to relocations. */
static bool accept_relocation(struct go_table *table, u64 addend)
{
	u64 word = table->word, each = 3 * word, first = addend - 2 * word, text = 0, end = 0;
	u64 module = read_number(table, first, table->word);

	for (u64 at = first + each; at <= first + MODULE_TEXT * each; at += each) {
		u64 place = read_number(table, at, table->word);

		if (place == module + MODULE_MAX_PC * word)
			end = read_number(table, at + 2 * word, table->word);
		if (place == module + MODULE_TEXT * word)
			text = read_number(table, at + 2 * word, table->word);
	}
	return take_text(table, text, end);
}

static u64 header_word(const struct go_table *table, u32 index)
{
	return read_number(table, table->header + HEADER_WORDS_AT + (u64)index * table->word,
			   table->word);
}

static bool accept_header(struct go_table *table, u64 header)
{
	const struct layout *layout = NULL;
	u64 magic = read_number(table, header, 4), functions;

	for (size_t i = 0; i < ARRAY_LEN(layouts); i++)
		if (layouts[i].magic == magic)
			layout = &layouts[i];
	if (!layout || read_number(table, header + 4, 2) ||
	    read_number(table, header + 7, 1) != table->word)
		return false;
	table->header = table->names = table->records = header;
	table->pairs = header + HEADER_WORDS_AT + table->word;
	if (layout->pairs_word) {
		table->names += header_word(table, layout->names_word);
		table->pairs = table->records += header_word(table, layout->pairs_word);
	}
	table->field = layout->is_relative ? 4 : table->word;
	table->is_relative = layout->is_relative;
	functions = header_word(table, 0);
	table->functions = functions <= MAX_FUNCTIONS ? (u32)functions : 0;
	return table->functions && function_start(table, table->functions - 1) &&
	       name_field(table, 0) && name_field(table, table->functions - 1);
}

static bool starts_with(const struct elf_file *elf, const struct elf_segment *segment,
			size_t within, const char *mark, size_t bytes)
{
	u8 start[256];

	return memmem(start, elf_read(elf, segment->offset, start, MIN(within, sizeof(start))),
		      mark, bytes);
}

/* Spares other files the search. With no sections, Go's note or its build information tells. */
static bool looks_like_go(const struct elf_file *elf)
{
	static const char information[] = "\xff Go buildinf:";

	if (elf->sections.len)
		return elf_section_named(elf, ".go.buildinfo") ||
		       elf_section_named(elf, ".note.go.buildid");
	vec_each(&elf->segments, segment)
		if (segment->type == PT_NOTE
			    ? starts_with(elf, segment, 256, "Go\0", 4)
			    : starts_with(elf, segment, 16, information, sizeof(information) - 1))
			return true;
	return false;
}

/* External linkers merge the table's section into another, and sstrip removes them all. */
static bool find_table(struct go_table *table)
{
	const struct elf_section *section = elf_section_named(table->elf, ".gopclntab");

	if (!section)
		section = elf_section_named(table->elf, ".data.rel.ro.gopclntab");
	if (section ? !accept_header(table, section->address)
		    : !looks_like_go(table->elf) ||
			      !search(table, PF_R, 4, MAGIC_BITS, MAGIC_MASK, accept_header))
		return false;
	return !table->is_relative ||
	       search(table, PF_W, table->word, table->header, UINT64_MAX, accept_module) ||
	       search(table, PF_R, table->word, table->header, UINT64_MAX, accept_relocation);
}

static void release_table(struct elf_cache *cache)
{
	sys_free(cache);
}

/* NULL without memory. */
static const struct go_table *table_of(struct elf_file *elf)
{
	struct go_table *table = (struct go_table *)elf->caches[ELF_CACHE_GO];

	if (table)
		return table;
	table = sys_alloc(sizeof(*table));
	if (!table)
		return NULL;
	*table = (struct go_table){ { release_table, sizeof(*table) }, elf };
	table->word = elf->is_64 ? 8 : 4;
	if (!find_table(table))
		table->functions = 0;
	elf->caches[ELF_CACHE_GO] = &table->cache;
	return table;
}

bool elf_has_go_names(struct elf_file *elf)
{
	const struct go_table *table = table_of(elf);

	return table && table->functions;
}

/* Offers the function that holds the address, and returns where it ends. */
static u64 offer_function(struct lookup *lookup, const struct go_table *table, u64 address)
{
	char name[MAX_NAME_BYTES];
	u32 low = 0, high = table->functions;
	u64 start, end, field;
	size_t length;

	while (high - low > 1) {
		u32 middle = low + (high - low) / 2;

		if (function_start(table, middle) <= address)
			low = middle;
		else
			high = middle;
	}
	start = function_start(table, low);
	end = function_start(table, high);
	field = name_field(table, low);
	if (address < start || address >= end || !field)
		return 0;
	length = elf_read_address(table->elf, table->names + read_number(table, field, 4), name,
				  sizeof(name) - 1);
	name[length] = 0;
	if (name[0])
		lookup_symbol(lookup, start, end - start, RANK_LOCAL, name);
	return end;
}

void names_from_go(struct lookup *lookup, struct elf_file *elf)
{
	const struct go_table *table = table_of(elf);
	u64 done = 0;

	lookup->out_of_memory |= !table;
	if (!table || !table->functions)
		return;
	vec_each(&lookup->queries, query)
		if (query->address >= done)
			done = offer_function(lookup, table, query->address);
}
