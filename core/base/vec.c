#include "core/base/vec.h"

#include <stdlib.h>

#include "core/sys/memory.h"

/* Every VEC has this layout. */
struct __attribute__((may_alias)) any_vec {
	u8 *at;
	u32 len, cap;
};

void vec_free(void *vec)
{
	struct any_vec *any = vec;

	sys_free(any->at);
	*any = (struct any_vec){ 0 };
}

bool vec_reserve_bytes(void *vec, size_t item_bytes, size_t extra)
{
	struct any_vec *any = vec;
	size_t cap, bytes;
	u8 *grown;

	if (any->at && extra <= any->cap - any->len)
		return true;
	if (extra > INT32_MAX - any->len)
		return false;
	cap = MIN(MAX(any->len + extra, any->cap + any->cap / 2 + 4), (size_t)INT32_MAX);
	if (__builtin_mul_overflow(cap, item_bytes, &bytes))
		return false;
	grown = sys_realloc(any->at, bytes);
	if (!grown)
		return false;
	any->at = grown;
	any->cap = (u32)cap;
	return true;
}

void *vec_splice_bytes(void *vec, size_t item_bytes, u32 index, u32 drop, u32 add)
{
	struct any_vec *any = vec;
	u8 *first;

	if (!vec_reserve_bytes(vec, item_bytes, add > drop ? add - drop : 0))
		return NULL;
	index = MIN(index, any->len);
	first = any->at + index * item_bytes;
	memmove(first + add * item_bytes, first + drop * item_bytes,
		(any->len - index - drop) * item_bytes);
	any->len = any->len + add - drop;
	return memset(first, 0, add * item_bytes);
}

void *vec_push_bytes(void *vec, size_t item_bytes)
{
	return vec_splice_bytes(vec, item_bytes, NONE, 0, 1);
}

void vec_sort_bytes(void *vec, size_t item_bytes, int (*compare)(const void *, const void *))
{
	struct any_vec *any = vec;

	if (any->len)
		qsort(any->at, any->len, item_bytes, compare);
}

bool buffer_append(byte_buffer *buffer, const void *bytes, size_t count)
{
	if (!vec_reserve(buffer, count))
		return false;
	if (count)
		memcpy(buffer->at + buffer->len, bytes, count);
	buffer->len += (u32)count;
	return true;
}
