/* The vector, hash table and string set, held against plain arrays. */

#include <stdio.h>

#include "core/base/strings.h"
#include "tests/support/check.h"

struct row {
	u32 key;
	u32 value;
};

struct tree_row {
	struct step {
		u32 parent, label;
	} key;
};

static int allocations_left = -1;

void *__real_sys_realloc(void *block, size_t bytes);
void *__wrap_sys_realloc(void *block, size_t bytes);
void *__wrap_sys_realloc(void *block, size_t bytes)
{
	return allocations_left-- ? __real_sys_realloc(block, bytes) : NULL;
}

TEST(table_matches_an_array_through_adds_and_removes)
{
	static u32 model[500];
	TABLE(struct row) table = { 0 };
	u32 held = 0;

	for (u32 step = 1; step < 50000; step++) {
		u32 key = (u32)(test_random() % ARRAY_LEN(model)), id = table_find(&table, &key);

		CHECK_EQ(id == NONE ? 0 : table.at[id].value, model[key]);
		if (id == NONE) {
			CHECK_EQ(table_intern(&table, &key), held++);
			table.at[held - 1].value = model[key] = step;
		} else if (test_random() & 1) {
			table_remove(&table, id);
			model[key] = 0;
			held--;
		}
		CHECK_EQ(table.len, held);
	}
	table_free(&table);
}

TEST(tree_gives_each_path_one_row_and_slots_only_to_forks)
{
	enum { LABELS = 3, PATHS = 2000, DEPTH = 12 };
	static u32 children[PATHS * DEPTH + 1][LABELS]; /* ids plus 1, by the parent's id plus 1 */
	TABLE(struct tree_row) tree = { 0 };
	u32 rows = 0;

	for (u32 path = 0; path < PATHS; path++)
		for (u32 depth = 0, id = NONE; depth < DEPTH; depth++) {
			struct step key = { id, (u32)(test_random() % LABELS) };
			u32 *child = &children[id + 1][key.label];

			if (!*child)
				*child = ++rows;
			id = tree_intern(&tree, &key);
			CHECK_EQ(id, *child - 1);
		}
	CHECK_EQ(tree.len, rows);
	CHECK(tree.index.forks < PATHS && rows > 4 * PATHS);
	table_free(&tree);
}

TEST(table_is_unchanged_when_memory_runs_out)
{
	TABLE(struct row) table = { 0 };
	u32 key = 0;

	allocations_left = 3;
	while (table_intern(&table, &key) != NONE)
		key++;
	CHECK_EQ(table.len, key);
	CHECK_EQ(table_find(&table, &key), NONE);
	CHECK_EQ(table_intern(&table, &key), key);
	while (key--)
		CHECK_EQ(table_find(&table, &key), key);
	table_free(&table);
}

TEST(splice_matches_an_array)
{
	VEC(u32) vec = { 0 };
	u32 model[4096], length = 0;

	for (u32 step = 1; step < 1000; step++) {
		u32 at = (u32)(test_random() % (length + 1)), add = (u32)(test_random() % 4);
		u32 drop = (u32)(test_random() % (MIN(length - at, 2) + 1));
		u32 *added = vec_splice(&vec, at, drop, add);

		memmove(model + at + add, model + at + drop, (length - at - drop) * sizeof(u32));
		length += add - drop;
		for (u32 i = 0; i < add; i++) {
			CHECK_EQ(added[i], 0);
			added[i] = model[at + i] = step;
		}
		CHECK_EQ(vec.len, length);
		CHECK(!memcmp(vec.at, model, length * sizeof(u32)));
	}
	CHECK(!vec_reserve(&vec, UINT32_MAX));
	vec_free(&vec);
}

TEST(strings_get_dense_ids_once)
{
	struct strings strings = { 0 };
	char text[16];

	CHECK_EQ(strings_intern(&strings, ""), 0);
	for (int round = 0; round < 2; round++)
		for (u32 i = 1; i < 3000; i++) {
			snprintf(text, sizeof(text), "%u", i);
			CHECK_EQ(strings_intern(&strings, text), i);
			CHECK_STR(strings_get(&strings, i), text);
		}
	CHECK_EQ(strings_intern_bytes(&strings, "129", 2), 12);
	CHECK_STR(strings_get(&strings, NONE), "");
	strings_free(&strings);
}

TEST(strings_of_one_hash_stay_apart)
{
	struct strings strings = { 0 };

	CHECK_EQ(strings_intern(&strings, "costarring"), 1);
	CHECK_EQ(strings_intern(&strings, "liquid"), 2);
	CHECK_EQ(strings.rows.at[0].key.hash, strings.rows.at[1].key.hash);
	CHECK_EQ(strings_intern(&strings, "liquid"), 2);
	strings_free(&strings);
}
