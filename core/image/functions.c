/* The bounds of a file's functions, for an unwinder that asks about one address at a time. */
#include "core/image/symbols.h"
#include "core/sys/memory.h"

/* Past this many the index would outweigh the collector, and the symbols are searched instead. */
#define MAX_INDEXED 65536

struct function_row {
	u32 start; /* from the index's base, with the Thumb bit on top */
	u32 size;
};

#define THUMB_BIT 0x80000000U

struct function_index {
	struct elf_cache cache;
	u64 base;
	bool incomplete;
	VEC(struct function_row) rows;
};

struct function_walk {
	struct elf_file *elf;
	u32 step;
	struct symbol_table table;
};

/* Steps through .symtab, the debug file's or .dynsym, whichever comes first. */
static bool next_function(struct function_walk *walk, struct elf_symbol *symbol)
{
	struct elf_file *elf = walk->elf;

	if (!walk->step++ && !symbols_open(&walk->table, elf, SHT_SYMTAB) &&
	    !(elf->debug && symbols_open(&walk->table, elf->debug, SHT_SYMTAB)))
		symbols_open(&walk->table, elf, SHT_DYNSYM);
	while (symbols_next_code(&walk->table, symbol))
		if (symbol->size && symbol->size <= UINT32_MAX)
			return true;
	return false;
}

static void release_index(struct elf_cache *cache)
{
	vec_free(&((struct function_index *)cache)->rows);
	sys_free(cache);
}

static int by_start(const void *a, const void *b)
{
	return (i32)(((const struct function_row *)a)->start & ~THUMB_BIT) -
	       (i32)(((const struct function_row *)b)->start & ~THUMB_BIT);
}

static struct function_index *build_index(struct function_walk *walk)
{
	const struct elf_segment *first = elf_segment_of_type(walk->elf, PT_LOAD);
	struct function_index *index = sys_alloc(sizeof(*index));
	struct elf_symbol symbol;

	if (!index)
		return NULL;
	index->base = first ? first->address : 0;
	while (next_function(walk, &symbol)) {
		u64 start = symbol.start - index->base;
		struct function_row *row = index->rows.len < MAX_INDEXED && start < THUMB_BIT
						   ? vec_push(&index->rows)
						   : NULL;

		if (!row) {
			index->incomplete = true;
			break;
		}
		*row = (struct function_row){ (u32)start | (symbol.thumb ? THUMB_BIT : 0),
					      (u32)symbol.size };
	}
	vec_sort(&index->rows, by_start);
	index->cache = (struct elf_cache){ release_index, vec_bytes(&index->rows) };
	walk->elf->caches[ELF_CACHE_FUNCTIONS] = &index->cache;
	return index;
}

static bool search_index(const struct function_index *index, u64 address,
			 struct elf_function *function)
{
	u32 low = 0, high = index->rows.len;
	const struct function_row *row;

	while (low < high) {
		u32 middle = (low + high) / 2;

		if (index->base + (index->rows.at[middle].start & ~THUMB_BIT) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return false;
	row = &index->rows.at[low - 1];
	function->start = index->base + (row->start & ~THUMB_BIT);
	function->end = function->start + row->size;
	function->thumb = row->start & THUMB_BIT;
	return address < function->end;
}

bool elf_function_at(struct elf_file *elf, u64 address, struct elf_function *function)
{
	struct function_index *index = (struct function_index *)elf->caches[ELF_CACHE_FUNCTIONS];
	struct function_walk walk;
	struct elf_symbol symbol;

	walk.elf = elf;
	walk.step = 0;
	if (!index)
		index = build_index(&walk);
	if (!index)
		return false;
	if (search_index(index, address, function))
		return true;
	for (walk.step = 0; index->incomplete && next_function(&walk, &symbol);)
		if (address - symbol.start < symbol.size) {
			*function = (struct elf_function){ symbol.start, symbol.start + symbol.size,
							   symbol.thumb };
			return true;
		}
	return false;
}
