#pragma once

/* The stream of words that the OProfile driver gives through its `buffer` file. */

#include "core/base/cursor.h"

#define OPROFILE_MAX_FRAMES 64

/* A cookie stands for a file. Without one, as in the kernel, the offset is an address. */
struct oprofile_frame {
	u64 cookie, offset;
};

struct oprofile_sample {
	u32 cpu, counter;
	i32 pid, tid;
	u64 program; /* a cookie; 0 for a kernel thread, or a task that had already ended */
	bool in_kernel;
	u32 depth;
	struct oprofile_frame frames[OPROFILE_MAX_FRAMES]; /* innermost first */
};

typedef void oprofile_taker(void *user, const struct oprofile_sample *sample);

/*
 * Decodes one read's worth, in words of 4 or 8 bytes. Returns how many samples it could not give:
 * those that the driver announced and then dropped, and those behind a code that it does not know.
 */
u32 oprofile_decode(struct cursor words, unsigned word_bytes, oprofile_taker *take, void *user);
