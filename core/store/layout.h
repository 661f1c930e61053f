#pragma once

/* What the writer and the reader of a profile file agree on. See docs/profile-format.md. */

#include "core/profile/profile.h"

#define FILE_MAGIC "\x89opbox\n"
#define FILE_VERSION 1
#define FILE_HEADER FILE_MAGIC "\x01\xfe" /* the version and its complement */
#define MAGIC_BYTES (sizeof(FILE_MAGIC) - 1)
#define HEADER_BYTES (sizeof(FILE_HEADER) - 1)

#define CHUNK_HEAD_BYTES 4 /* the kind, and 24 bits of length */
#define CHUNK_CRC_BYTES 4
#define MAX_CHUNK_BYTES (1U << 20)

/* The tables of rows. A row refers only to rows that were written before it. */
enum row_table {
	ROWS_STRINGS,
	ROWS_IMAGES,
	ROWS_NAMES,
	ROWS_FRAMES,
	ROWS_STACKS,
	ROWS_THREADS,
	ROWS_CONTEXTS,
	ROWS_FILES,
	ROWS_WAITS,
	ROW_TABLES = ROWS_WAITS + ENABLED(WAITS),
};

enum chunk_kind {
	CHUNK_RUN = 1,
	CHUNK_INFO,
	CHUNK_STATE,
	CHUNK_FINDINGS,
	CHUNK_RESTART,
	CHUNK_COUNTS,
	CHUNK_END,
	CHUNK_COURSE,
	CHUNK_TIMES,
	CHUNK_ROWS = 16, /* plus an enum row_table */
};

enum { RUN_FOLLOWS_CLEAN_END = 1 };
enum { INFO_HAS_STACKS = 1, INFO_SYSTEM_WIDE = 2 };
enum { STACK_CALLER_IS_PREVIOUS = 1, STACK_FLAG_BITS = 1 };
enum { COUNT_HAS_CONTEXT = 1, COUNT_HAS_SAMPLES = 2, COUNT_HAS_WEIGHT = 4, COUNT_FLAG_BITS = 3 };

/* A field of a row is one of these, or an enum row_table for an id in that table. */
enum { FIELD_EVENT = ROW_TABLES, FIELD_U32, FIELD_U64 };
#define FIELD_OR_NONE 0x80 /* beside a table: the id plus 1, or 0 */

#define FIRST_WAIT_AS_CPU (1U << 16) /* a context names its wait in place of a CPU */

/* A table's rows in memory, whose fields lie one after another. */
struct row_shape {
	u16 table_at; /* in struct profile */
	u8 row_bytes, key_bytes;
	u8 field_count, fields[6];
};

/* Every VEC and TABLE starts so. */
struct __attribute__((may_alias)) any_rows {
	u8 *at;
	u32 len;
};

/* A text of struct profile_run. */
struct text_field {
	u16 at, size;
};

extern const struct row_shape row_shapes[ROW_TABLES];
extern const struct text_field run_texts[7];

/* A point between two chunks. Each checksum continues the one before it. */
struct file_point {
	u32 offset; /* a profile holds at most MAX_PROFILE_BYTES */
	u32 crc;
};

u32 layout_crc(u32 crc, const u8 *bytes, size_t count); /* as zlib's crc32 */

static inline struct any_rows *rows_of(struct profile *profile, enum row_table table)
{
	return (void *)((char *)profile + row_shapes[table].table_at);
}

/* Folds a difference, modulo 2^64, so that small ones of either sign are small numbers. */
static inline u64 zigzag(u64 difference)
{
	return difference << 1 ^ (0 - (difference >> 63));
}

static inline u64 unzigzag(u64 number)
{
	return number >> 1 ^ (0 - (number & 1));
}
