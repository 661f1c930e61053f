#include "core/store/layout.h"

#define MEMBER(table) ((struct profile *)0)->table
#define SHAPE(table, ...)                                                                          \
	{                                                                                          \
		offsetof(struct profile, table), sizeof(*MEMBER(table).at),                        \
			sizeof(MEMBER(table).at->key), __VA_ARGS__                                 \
	}
#define RUN_TEXT(text)                                                                             \
	{                                                                                          \
		offsetof(struct profile_run, text), sizeof(MEMBER(run).text)                       \
	}

/* Strings and stacks have codings of their own. */
const struct row_shape row_shapes[ROW_TABLES] = {
	SHAPE(strings.rows, 0, { 0 }),
	SHAPE(images, 6,
	      { ROWS_STRINGS, FIELD_U32, ROWS_STRINGS, FIELD_U32, FIELD_U64, FIELD_U64 }),
	SHAPE(names, 5, { FIELD_U64, ROWS_IMAGES, ROWS_STRINGS, FIELD_U64, ROWS_STRINGS }),
	SHAPE(frames, 2, { FIELD_U64, ROWS_IMAGES }),
	SHAPE(stacks, 0, { 0 }),
	SHAPE(threads, 5, { FIELD_U32, FIELD_U32, ROWS_STRINGS, ROWS_STRINGS, ROWS_STRINGS }),
	SHAPE(contexts, 3, { ROWS_THREADS, FIELD_U32, FIELD_EVENT }),
};

_Static_assert(sizeof(struct profile_image) == 32 && sizeof(struct profile_name) == 32 &&
		       sizeof(struct profile_frame) == 16 && sizeof(struct profile_thread) == 20 &&
		       sizeof(struct profile_context) == 12,
	       "a row has changed: stored fields are fixed, so give the new one a chunk kind");

const struct text_field run_texts[] = {
	RUN_TEXT(isa),     RUN_TEXT(cpu),    RUN_TEXT(kernel),   RUN_TEXT(host),
	RUN_TEXT(boot_id), RUN_TEXT(source), RUN_TEXT(settings),
};

u32 layout_crc(u32 crc, const u8 *bytes, size_t count)
{
	static const u32 of_nibble[16] = {
		0x00000000, 0x1db71064, 0x3b6e20c8, 0x26d930ac, 0x76dc4190, 0x6b6b51f4,
		0x4db26158, 0x5005713c, 0xedb88320, 0xf00f9344, 0xd6d6a3e8, 0xcb61b38c,
		0x9b64c2b0, 0x86d3d2d4, 0xa00ae278, 0xbdbdf21c,
	};

	crc = ~crc;
	for (size_t i = 0; i < count; i++) {
		crc ^= bytes[i];
		crc = crc >> 4 ^ of_nibble[crc & 15];
		crc = crc >> 4 ^ of_nibble[crc & 15];
	}
	return ~crc;
}
