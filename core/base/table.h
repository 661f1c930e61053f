#pragma once

#include "core/base/vec.h"

struct table_index {
	u32 *slots; /* id + 1, or 0 when free */
	u32 size;   /* a power of two, or 0 */
	u32 forks;  /* in a tree, the slots that are taken */
};

/*
 * A hash map that is also a VEC: rows get dense ids in the order they came. A row's type has a
 * first member `key`, made of whole 32-bit words with no padding. All zeros is an empty table.
 */
#define TABLE(type)                                                                                \
	struct {                                                                                   \
		type *at;                                                                          \
		u32 len, cap;                                                                      \
		struct table_index index;                                                          \
	}

#define TABLE_SHAPE(table) table, sizeof(*(table)->at), sizeof((table)->at->key)
#define TABLE_KEY(table, pointer) (1 ? (pointer) : &(table)->at->key) /* checks its type */

/* The id of the row with this key, or NONE. */
#define table_find(table, key) table_find_bytes(TABLE_SHAPE(table), TABLE_KEY(table, key))
/* The same, but adds a zeroed row if need be; NONE when memory has run out. */
#define table_intern(table, key) table_intern_bytes(TABLE_SHAPE(table), TABLE_KEY(table, key))
/* The last row takes over the id. */
#define table_remove(table, id) table_remove_bytes(TABLE_SHAPE(table), id)
/*
 * In place of those three, for a table whose rows are just a key of two words, the first being the id
 * of a parent row or NONE. Paths come whole, so most rows follow their parent, and need no slot.
 */
#define tree_intern(table, key) tree_intern_key(table, TABLE_KEY(table, key))
#define table_bytes(table) (vec_bytes(table) + (table)->index.size * sizeof(u32))

void table_free(void *table);
u32 table_find_bytes(const void *table, size_t row_bytes, size_t key_bytes, const void *key);
u32 table_intern_bytes(void *table, size_t row_bytes, size_t key_bytes, const void *key);
u32 tree_intern_key(void *table, const void *key);
void table_remove_bytes(void *table, size_t row_bytes, size_t key_bytes, u32 id);
