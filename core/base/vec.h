#pragma once

#include "core/base/util.h"

/* A growing array. All zeros is an empty one. Growing moves the items. */
#define VEC(type)                                                                                  \
	struct {                                                                                   \
		type *at;                                                                          \
		u32 len, cap;                                                                      \
	}

/* Makes room for `extra` more items; false when memory has run out. */
#define vec_reserve(vec, extra) vec_reserve_bytes(vec, sizeof(*(vec)->at), extra)
/* Appends a zeroed item and returns it; NULL when memory has run out. */
#define vec_push(vec) ((__typeof__((vec)->at))vec_push_bytes(vec, sizeof(*(vec)->at)))
/* Replaces `drop` items at `index` with `add` zeroed ones and returns the first, or NULL. */
#define vec_splice(vec, index, drop, add)                                                          \
	((__typeof__((vec)->at))vec_splice_bytes(vec, sizeof(*(vec)->at), index, drop, add))
#define vec_sort(vec, compare) vec_sort_bytes(vec, sizeof(*(vec)->at), compare)
#define vec_bytes(vec) ((size_t)(vec)->cap * sizeof(*(vec)->at))
#define vec_each(vec, item)                                                                        \
	for (__typeof__(*(vec)->at) *item = (vec)->at;                                             \
	     (uintptr_t)item < (uintptr_t)(vec)->at + (vec)->len * sizeof(*item); item++)

void vec_free(void *vec);
bool vec_reserve_bytes(void *vec, size_t item_bytes, size_t extra);
void *vec_push_bytes(void *vec, size_t item_bytes);
void *vec_splice_bytes(void *vec, size_t item_bytes, u32 index, u32 drop, u32 add);
void vec_sort_bytes(void *vec, size_t item_bytes, int (*compare)(const void *, const void *));

typedef VEC(const char *) word_list;
typedef VEC(u32) id_list;
typedef VEC(u8) byte_buffer;

bool buffer_append(byte_buffer *buffer, const void *bytes, size_t count);
