#pragma once

/* Turns a profile into chunks, through a small buffer. */

#include "core/store/layout.h"

/* What a file holds so far. A failed write is undone by going back to a copy of this. */
struct written {
	struct file_point end;
	u32 rows[ROW_TABLES];
	u32 info_crc, course_crc, findings_crc; /* of the last such chunks, to leave out repeats */
	u32 copied_bytes;                       /* at its start, from the file that it replaced */
	u32 times_bytes;
};

struct encoder {
	int fd;
	int error; /* -errno; the first one sticks */
	u32 max_bytes;
	struct written written;
	byte_buffer buffer;
	u32 chunk_at; /* where the open chunk starts in the buffer */
};

void encode_bytes(struct encoder *encoder, const void *bytes, size_t count);
void encode_chunk(struct encoder *encoder, u32 kind, const u8 *payload, u32 bytes);
void encode_mark(struct encoder *encoder, enum chunk_kind kind, u32 value);
void encode_summary(struct encoder *encoder, const struct profile *profile);
/* The rows that the file lacks, then the counts: `whole`, or what was added since last saved. */
void encode_data(struct encoder *encoder, struct profile *profile, bool whole);
int encode_flush(struct encoder *encoder); /* returns the error */
