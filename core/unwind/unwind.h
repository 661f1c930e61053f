#pragma once

/* From a sample to a stack of frames. */

#include "core/base/err.h"
#include "core/task/sample.h"
#include "core/task/tasks.h"

enum unwind_mode { UNWIND_NONE, UNWIND_AUTO, UNWIND_FP, UNWIND_TABLE };

/* What a source should put in each sample. It may give less; stacks are then marked as cut. */
struct unwind_needs {
	bool kernel_chain, user_chain;
	bool rests_on_chain; /* the copy is only for the innermost frames, so it need not grow */
	u64 register_mask;
	u32 stack_bytes;
};

/* What some samples had use for, of their stacks. */
struct stack_use {
	u32 samples;
	u32 reach; /* the most bytes; where a copy was too short, more than it held */
};

/* Why the copy cannot grow to the kernel's limit, and what would let it. */
struct copy_limit {
	u32 bytes; /* 0 if it can */
	u32 locked_kib;
	u32 rate_hz; /* 0 if none would do */
};

struct unwinder;

/* For the ISA in profile->run.isa. Fails, naming the Kconfig symbol, for a mode left out. */
struct unwinder *unwinder_new(struct profile *profile, struct image_set *images,
			      enum unwind_mode mode, struct err *err);
void unwinder_free(struct unwinder *unwinder);
size_t unwinder_bytes(const struct unwinder *unwinder);
struct unwind_needs unwinder_needs(const struct unwinder *unwinder);

/* The profile's id for the sample's stack, or NONE. With UNWIND_NONE that is one frame. */
u32 unwind_sample(struct unwinder *unwinder, struct process *process, const struct sample *sample);
u32 unwind_leaf(struct unwinder *unwinder, struct process *process,
		const struct sample *sample); /* always */
/* These two are only for an unwinder that finds stacks. The first covers those since its last call. */
struct stack_use unwinder_take_use(struct unwinder *unwinder);
void unwinder_limit_copy(struct unwinder *unwinder, const struct copy_limit *limit);
/* Forgets how the stacks so far ended, so that stacks-cut tells of one segment alone. */
void unwinder_begin_segment(struct unwinder *unwinder);
/* Sets stacks-cut from the stacks of this segment. */
void unwinder_judge(const struct unwinder *unwinder, struct findings *findings);
