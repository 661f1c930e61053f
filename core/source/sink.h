#pragma once

/* Where every source puts its samples and its news of tasks. */

#include "core/unwind/unwind.h"

struct sink {
	struct profile *profile;
	struct image_set *images;
	struct tasks *tasks;
	struct unwinder *unwinder;
	u64 dropped; /* samples that found no memory; they also count as lost */
	bool full;   /* the memory cap is reached and nothing can be written out */
};

/* profile->run.isa must be set. `foreign` is for another machine's recording. */
int sink_open(struct sink *sink, struct profile *profile, enum unwind_mode unwind, bool foreign,
	      struct err *err);
void sink_close(struct sink *sink);
size_t sink_bytes(const struct sink *sink);

void sink_sample(struct sink *sink, const struct sample *sample);
void sink_lost(struct sink *sink, u32 cpu, u64 samples);
/* Sets samples-lost, throttled, memory-limit and stacks-cut from the counts so far. */
void sink_judge(const struct sink *sink);
