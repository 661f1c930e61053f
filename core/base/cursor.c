#include "core/base/cursor.h"

const u8 *cursor_take(struct cursor *cursor, u64 count)
{
	const u8 *start = cursor->at;

	if (count > cursor_left(cursor)) {
		cursor->at = cursor->end;
		cursor->failed = true;
		return NULL;
	}
	cursor->at += count;
	return start;
}

u64 cursor_uint(struct cursor *cursor, unsigned bytes)
{
	const u8 *from = cursor_take(cursor, bytes);
	u64 value = 0;

	for (unsigned i = 0; from && i < bytes; i++)
		value = value << 8 | from[cursor->big_endian ? i : bytes - 1 - i];
	return value;
}

u32 cursor_u32(struct cursor *cursor)
{
	const u8 *from = cursor_take(cursor, sizeof(u32));
	u32 value;

	if (!from)
		return 0;
	__builtin_memcpy(&value, from, sizeof(value));
	return cursor->big_endian == HOST_IS_BIG_ENDIAN ? value : __builtin_bswap32(value);
}

u64 cursor_u64(struct cursor *cursor)
{
	const u8 *from = cursor_take(cursor, sizeof(u64));
	u64 value;

	if (!from)
		return 0;
	__builtin_memcpy(&value, from, sizeof(value));
	return cursor->big_endian == HOST_IS_BIG_ENDIAN ? value : __builtin_bswap64(value);
}

static u64 read_leb(struct cursor *cursor, bool is_signed)
{
	u64 value = 0;

	for (unsigned shift = 0; shift < 64 && cursor->at < cursor->end;) {
		u8 byte = *cursor->at++;

		value |= (u64)(byte & 0x7f) << shift;
		shift += 7;
		if (byte & 0x80)
			continue;
		if (is_signed && shift < 64 && (byte & 0x40))
			value |= ~0ULL << shift;
		return value;
	}
	cursor->at = cursor->end;
	cursor->failed = true;
	return 0;
}

u64 cursor_uleb(struct cursor *cursor)
{
	return read_leb(cursor, false);
}

i64 cursor_sleb(struct cursor *cursor)
{
	return (i64)read_leb(cursor, true);
}

const char *cursor_text(struct cursor *cursor)
{
	size_t left = cursor_left(cursor);
	const u8 *text =
		cursor_take(cursor, (left ? strnlen((const char *)cursor->at, left) : 0) + 1);

	return text ? (const char *)text : "";
}

bool buffer_append_uleb(byte_buffer *buffer, u64 value)
{
	enum { LONGEST = 10 };
	u8 *to;

	if ((!ENABLED(FAST_SAMPLE_PATH) || buffer->cap - buffer->len < LONGEST) &&
	    !vec_reserve(buffer, LONGEST))
		return false;
	for (to = buffer->at + buffer->len; value >= 0x80; value >>= 7)
		*to++ = (u8)(value | 0x80);
	*to++ = (u8)value;
	buffer->len = (u32)(to - buffer->at);
	return true;
}
