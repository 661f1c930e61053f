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
	SHAPE(files, 3, { ROWS_IMAGES, FIELD_U32, FIELD_U64 }),
#ifdef CONFIG_WAITS
	SHAPE(waits, 5,
	      { FIELD_U32, FIELD_U32, ROWS_THREADS | FIELD_OR_NONE, ROWS_THREADS | FIELD_OR_NONE,
		ROWS_STACKS | FIELD_OR_NONE }),
#endif
};

_Static_assert(sizeof(struct profile_file) == 16 && sizeof(struct profile_image) == 32 &&
		       sizeof(struct profile_name) == 32 && sizeof(struct profile_frame) == 16 &&
		       sizeof(struct profile_thread) == 20 && sizeof(struct profile_context) == 16,
	       "a row has changed: stored fields are fixed, so give the new one a chunk kind");

const struct text_field run_texts[] = {
	RUN_TEXT(isa),     RUN_TEXT(cpu),    RUN_TEXT(kernel),   RUN_TEXT(host),
	RUN_TEXT(boot_id), RUN_TEXT(source), RUN_TEXT(settings),
};

/* Four bytes at a step, as a full timeline is read and written again and again. */
u32 layout_crc(u32 crc, const u8 *bytes, size_t count)
{
	static u32 of_byte[4][256]; /* by how many zeros follow it */

	for (u32 byte = of_byte[0][1] ? 256 : 0; byte < 256; byte++)
		for (u32 value = byte, bit = 0; bit < 32; bit++) {
			value = value >> 1 ^ (value & 1 ? 0xedb88320 : 0);
			of_byte[bit / 8][byte] = value;
		}
	for (crc = ~crc; ENABLED(TIMELINE) && count >= 4; count -= 4, bytes += 4)
		crc = of_byte[3][(u8)crc ^ bytes[0]] ^ of_byte[2][(u8)(crc >> 8) ^ bytes[1]] ^
		      of_byte[1][(u8)(crc >> 16) ^ bytes[2]] ^ of_byte[0][crc >> 24 ^ bytes[3]];
	while (count--)
		crc = crc >> 8 ^ of_byte[0][(u8)crc ^ *bytes++];
	return ~crc;
}
