#pragma once

#include "core/base/vec.h"

/* Reads untrusted bytes. Past the end every read gives 0 and sets `failed`: check once, after. */
struct cursor {
	const u8 *at, *end;
	bool big_endian, failed;
};

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

static inline struct cursor cursor_over(const void *bytes, size_t count, bool big_endian)
{
	return (struct cursor){ bytes, (const u8 *)bytes + count, big_endian, false };
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return (size_t)(cursor->end - cursor->at);
}

const u8 *cursor_take(struct cursor *cursor, u64 count); /* NULL past the end */
u64 cursor_uint(struct cursor *cursor, unsigned bytes);  /* 1 to 8 of them */
u32 cursor_u32(struct cursor *cursor);
u64 cursor_u64(struct cursor *cursor);
u64 cursor_uleb(struct cursor *cursor);
i64 cursor_sleb(struct cursor *cursor);
const char *cursor_text(struct cursor *cursor); /* up to a NUL; "" when there is none */

bool buffer_append_uleb(byte_buffer *buffer, u64 value);
