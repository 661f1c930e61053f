#pragma once

/* From a sample to a stack of frames. */

#include "core/base/err.h"
#include "core/task/sample.h"
#include "core/task/tasks.h"

enum unwind_mode { UNWIND_NONE, UNWIND_AUTO, UNWIND_FP, UNWIND_TABLE };

/* What a source should put in each sample. It may give less; stacks are then marked as cut. */
struct unwind_needs {
	bool kernel_chain, user_chain;
	u64 register_mask;
	u32 stack_bytes;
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
/* Forgets how the stacks so far ended, so that stacks-cut tells of one segment alone. */
void unwinder_begin_segment(struct unwinder *unwinder);
/* Sets stacks-cut from the stacks of this segment. */
void unwinder_judge(const struct unwinder *unwinder, struct findings *findings);
