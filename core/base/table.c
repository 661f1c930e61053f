#include "core/base/table.h"

#include "core/sys/memory.h"

/* Every TABLE has this layout. It is open addressing with linear probing. */
struct __attribute__((may_alias)) any_table {
	u8 *at;
	u32 len, cap;
	struct table_index index;
};

typedef u32 __attribute__((may_alias)) key_word;

#define TREE_ROW_BYTES (2 * sizeof(u32))

static inline __attribute__((always_inline)) u32 home_slot(const struct any_table *table,
							   const key_word *key, size_t words)
{
	u32 hash = 0;

	for (size_t i = 0; i < words; i++) {
		hash = (hash ^ key[i]) * 0x9e3779b1U;
		hash ^= hash >> 15;
	}
	return hash & (table->index.size - 1);
}

static const void *row_of(const struct any_table *table, size_t row_bytes, u32 id)
{
	return table->at + id * row_bytes;
}

/* The slot that holds the key, or the free one where it belongs. */
static inline __attribute__((always_inline)) u32 *
probe_words(const struct any_table *table, size_t row_bytes, size_t words, const key_word *key)
{
	for (u32 at = home_slot(table, key, words);; at = (at + 1) & (table->index.size - 1)) {
		u32 *slot = &table->index.slots[at];
		const key_word *row;
		size_t same = 0;

		if (!*slot)
			return slot;
		row = row_of(table, row_bytes, *slot - 1);
		while (same < words && row[same] == key[same])
			same++;
		if (same == words)
			return slot;
	}
}

static u32 *probe(const struct any_table *table, size_t row_bytes, size_t key_bytes,
		  const key_word *key)
{
	return probe_words(table, row_bytes, key_bytes / sizeof(u32), key);
}

static bool grow_index(struct any_table *table, size_t row_bytes, size_t key_bytes, bool is_tree)
{
	u32 size = table->index.size ? table->index.size * 2 : 16;
	u32 *slots = size < 1U << 30 ? sys_alloc(size * sizeof(u32)) : NULL;

	if (!slots)
		return false;
	sys_free(table->index.slots);
	table->index.slots = slots;
	table->index.size = size;
	for (u32 id = 0; id < table->len; id++) {
		const key_word *key = row_of(table, row_bytes, id);

		if (!is_tree || key[0] + 1 != id)
			*probe(table, row_bytes, key_bytes, key) = id + 1;
	}
	return true;
}

u32 table_find_bytes(const void *table, size_t row_bytes, size_t key_bytes, const void *key)
{
	const struct any_table *any = table;

	return any->len ? *probe(any, row_bytes, key_bytes, key) - 1 : NONE;
}

static OUT_OF_LINE u32 intern(void *table, size_t row_bytes, size_t key_bytes, const void *key)
{
	struct any_table *any = table;
	u32 id = table_find_bytes(table, row_bytes, key_bytes, key);
	u32 *slot;
	void *row;

	if (id != NONE)
		return id;
	if (any->len >= any->index.size / 8 * 5 && !grow_index(any, row_bytes, key_bytes, false))
		return NONE;
	slot = probe(any, row_bytes, key_bytes, key);
	row = vec_splice_bytes(table, row_bytes, NONE, 0, 1);
	if (!row)
		return NONE;
	memcpy(row, key, key_bytes);
	*slot = any->len;
	return any->len - 1;
}

/* Stacks and counts, which each sample looks up, have keys of two words. */
u32 table_intern_bytes(void *table, size_t row_bytes, size_t key_bytes, const void *key)
{
	const struct any_table *any = table;
	u32 found = ENABLED(FAST_SAMPLE_PATH) && key_bytes == 2 * sizeof(u32) && any->len
			    ? *probe_words(any, row_bytes, 2, key)
			    : 0;

	return found ? found - 1 : intern(table, row_bytes, key_bytes, key);
}

static OUT_OF_LINE u32 tree_add(struct any_table *table, const key_word *key)
{
	bool is_fork = key[0] + 1 != table->len;
	void *row;

	if (is_fork && table->index.forks >= table->index.size / 8 * 5 &&
	    !grow_index(table, TREE_ROW_BYTES, TREE_ROW_BYTES, true))
		return NONE;
	row = vec_splice_bytes(table, TREE_ROW_BYTES, NONE, 0, 1);
	if (!row)
		return NONE;
	memcpy(row, key, TREE_ROW_BYTES);
	if (is_fork) {
		*probe(table, TREE_ROW_BYTES, TREE_ROW_BYTES, key) = table->len;
		table->index.forks++;
	}
	return table->len - 1;
}

u32 tree_intern_key(void *table, const void *key)
{
	struct any_table *any = table;
	const key_word *words = key;
	u32 after_parent = words[0] + 1, found = 0;

	if (after_parent < any->len) {
		const key_word *next = row_of(any, TREE_ROW_BYTES, after_parent);

		if (next[0] == words[0] && next[1] == words[1])
			return after_parent;
		if (any->index.size)
			found = *(ENABLED(FAST_SAMPLE_PATH)
					  ? probe_words(any, TREE_ROW_BYTES, 2, key)
					  : probe(any, TREE_ROW_BYTES, TREE_ROW_BYTES, key));
	}
	return found ? found - 1 : tree_add(any, key);
}

void table_remove_bytes(void *table, size_t row_bytes, size_t key_bytes, u32 id)
{
	struct any_table *any = table;
	u32 *slots = any->index.slots, mask = any->index.size - 1, last = any->len - 1;
	u32 at = (u32)(probe(any, row_bytes, key_bytes, row_of(any, row_bytes, id)) - slots);

	/* The rest of the run may have probed past this slot, so it is placed anew. */
	slots[at] = 0;
	for (at = (at + 1) & mask; slots[at]; at = (at + 1) & mask) {
		u32 entry = slots[at];

		slots[at] = 0;
		*probe(any, row_bytes, key_bytes, row_of(any, row_bytes, entry - 1)) = entry;
	}
	if (id != last) {
		*probe(any, row_bytes, key_bytes, row_of(any, row_bytes, last)) = id + 1;
		memcpy(any->at + id * row_bytes, row_of(any, row_bytes, last), row_bytes);
	}
	any->len = last;
}

void table_free(void *table)
{
	struct any_table *any = table;

	sys_free(any->index.slots);
	sys_free(any->at);
	*any = (struct any_table){ 0 };
}
