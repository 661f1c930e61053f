#pragma once

/* Finds the user frames of a sample. */

#include "core/task/sample.h"
#include "core/task/tasks.h"
#include "core/unwind/interner.h"
#include "core/unwind/site.h"

#define ARM_IP 12
#define ARM64_PC 32 /* in perf_event's numbering */
#define STACK_IS_WHOLE CUT_REASONS
#define MAX_WALKED_DEPTH (MAX_STACK_DEPTH - 2) /* leaves room for [cut], and for a wait channel */
#define NEARLY_MOST_COPY (60U << 10)           /* the rest of a record takes some of the room */

struct cached_site {
	u64 key; /* the image, the offset and whether it is a caller; 0 when free */
	u32 frame;
	struct site site;
};

#define CACHE_WAYS 2
#define CACHED_SITES (ENABLED(FAST_SAMPLE_PATH) ? 8192 : 2048)

/* For dex_frames.c. */
struct trail {
	struct passed_frame {
		isa_word pc, sp;
	} frames[MAX_STACK_DEPTH];
	struct known_save {
		u64 key;
		struct value place;
	} saves[512];
};

struct walker {
	struct profile *profile;
	struct site_finder finder;
	u16 walks;
	u64 indexed_mask; /* of registers, and where each lies among a sample's */
	u8 index_of[ARM64_PC + 1];
	struct {
		const struct isa *isa;
		u64 mask;
		u8 known, index[SLOTS];
	} loaded; /* the same for the slots, as of the last sample */
	struct cached_site cache[CACHED_SITES];
	struct trail trail[ENABLED(FEATURE_DEX) ? 1 : 0];
};

/* How a walk ended. */
struct walk_end {
	u32 ending; /* a cut_reason, or STACK_IS_WHOLE */
	u32 reach;  /* how much of the stack it had use for, as far as a copy can go */
	const struct image *image; /* of the outermost frame, or NULL */
	bool is_past_any_copy;     /* what it could not read */
	bool is_unread;            /* that frame's code */
};

/* Call when the profile's ids have changed. */
void walker_forget_frames(struct walker *walker);

/*
 * Appends the frames from the sample's registers and stack, and past those from `chain`, the user
 * part of the kernel's. `isa` may be NULL.
 */
struct walk_end walk_user_stack(struct walker *walker, const struct isa *isa,
				struct process *process, const struct sample *sample,
				const u64 *chain, u32 chain_length, struct frame_list *frames);

u32 frame_in_process(struct profile *profile, struct process *process, u64 address, u64 time_ns);
