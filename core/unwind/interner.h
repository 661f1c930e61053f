#pragma once

/* Turns lists of frames into the profile's stacks, mostly without searching its table. */

#include "core/profile/profile.h"

/* One stack's frames, as the profile's ids, innermost first. */
struct frame_list {
	u32 count;
	u32 at[MAX_STACK_DEPTH];
};

#define KNOWN_PATH_BITS 14

/* All zeros is an empty one, and it must be emptied when the profile's ids change. */
struct interner {
	/* Stacks of callers, by a 64-bit hash of their frames. */
	struct known_path {
		u32 hash_low, hash_high, stack;
	} paths[ENABLED(FAST_SAMPLE_PATH) ? 1 << KNOWN_PATH_BITS : 1];
	/* The last stack that was looked up, outermost first. The next mostly starts the same. */
	u32 last_depth;
	struct {
		u32 frame, stack;
	} last[MAX_STACK_DEPTH];
};

/* The stack's id, or NONE when memory has run out. */
u32 intern_stack(struct interner *interner, struct profile *profile,
		 const struct frame_list *frames);
