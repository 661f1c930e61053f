#pragma once

/* One look at the targets: who runs, where, and for how much CPU time each sample stands. */

#include "core/source/poll/stop.h"
#include "core/source/poll/watch.h"

struct polled_cpu {
	u64 weight, busy_ns;
	u64 idle_ns; /* by /proc/stat, at the last reading */
};

struct looker {
	struct watch watch;
	struct stopper stopper;
	u32 events[MAX_SAMPLED_EVENTS]; /* the profile's ids */
	VEC(struct polled_cpu) cpus;
	u32 online; /* how many CPUs */
	i32 self;
	u64 share_ns;            /* the time that one look stands for */
	u64 due_ns;              /* when the look should be taken */
	u64 prompt_ns;           /* a stop within this time of that found its thread running */
	u64 sampled_ns, late_ns; /* the weight of all samples, and of those that were not prompt */
	u32 next_quiet;
	bool cpu_was_shared; /* a look has found two threads in state R on one CPU */
	bool crowded;        /* threads are waiting for a CPU */
	u64 refusals;        /* of ptrace, for threads that have user code */
	u64 next_upkeep_ns;
	u64 books_read_ns, next_books_ns; /* for threads that have ended unseen */
};

/* `looker` is zeroed. Returns 0 or -errno; looker_close is due either way. */
int looker_open(struct looker *looker, struct source *source);
/* Takes the samples that need no stop, and requests the stops for the others. */
void looker_look(struct looker *looker);
/* Enters in the profile idle time, and CPU time that no later sample is likely to stand for. */
void looker_settle(struct looker *looker, bool at_end);
void looker_close(struct looker *looker);
