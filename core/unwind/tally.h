#pragma once

/* How the stacks of one segment ended, and what would make more of them whole. */

#include "core/unwind/unwind.h"
#include "core/unwind/walk.h"

/* All zeros is an empty one. */
struct cut_tally {
	u64 ended[CUT_REASONS + 1];
	u64 ended_with_chain; /* of those that were too deep: at the kernel's limit, not ours */
	/* For each reason, the circumstances of most of its cuts, if any have a majority. */
	struct culprit {
		u64 lead;
		struct circumstances {
			u32 image;      /* its serial */
			u32 copy_bytes; /* if the copy ended for want of room */
			u32 is_unread;
		} in;
		char name[64]; /* of the image's file; empty for generated code */
	} culprits[CUT_REASONS];
	bool has_had_copy;
};

/* What the stacks were found with. */
struct means {
	bool use_tables, has_chain;
	struct copy_limit limit;
};

void cut_tally_add(struct cut_tally *tally, const struct sample *sample, const struct walk_end *end,
		   u32 depth);
void cut_tally_judge(const struct cut_tally *tally, const struct means *means,
		     const struct profile *profile, struct findings *findings);
