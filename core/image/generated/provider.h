#pragma once

/* The files in which runtimes list the code that they generate. Each format is a provider. */

#include "core/profile/profile.h"

struct code_entry {
	u64 start, size;
	u64 offset;     /* in the file */
	u64 loaded_ns;  /* by the monotonic clock, or 0 when the file does not say */
	u64 moved_from; /* if not 0, the name is that of the code which started there */
	char name[MAX_NAME_BYTES];
};

/* Reads a file that is still being written, through a window of fixed size. */
struct code_reader {
	int fd;
	u64 offset, end; /* of the next entry, and of what is to be read */
	bool takes_tail; /* the last line counts without its newline */
	u64 window_at;
	size_t window_bytes;
	char window[4 * MAX_NAME_BYTES];
};

/* Gives the next entry and moves past it. False at the end, or before one that is unfinished. */
typedef bool code_provider(struct code_reader *reader, struct code_entry *entry);

code_provider perf_map_next, jitdump_next;

void code_reader_start(struct code_reader *reader, int fd, u64 offset, u64 end);
/* The bytes at an offset. *bytes is cut to those there are, and to half the window. */
const char *code_reader_peek(struct code_reader *reader, u64 offset, size_t *bytes);
