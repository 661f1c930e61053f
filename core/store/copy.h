#pragma once

/* Copies chunks from a file into its rewrite, without the oldest times. */

#include "core/store/encode.h"

struct copier {
	int fd;
	struct file_point at; /* all zeros at first */
	u64 times_to_drop;    /* bytes */
	byte_buffer chunk;
};

/* Goes on to the offset `end`, and moves the file's position. Returns 0 or -errno. */
int copy_chunks(struct copier *copier, struct encoder *encoder, u32 end, bool only_times);
/* Writes a block of times, unless it is still among those to drop. */
void copy_times(struct copier *copier, struct encoder *encoder, const u8 *payload, u32 bytes);
