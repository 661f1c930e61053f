#pragma once

/*
 * Episodes are the stretches in which a thread is in a function, or in what that calls, more often
 * than it is on the whole. Call this only if ENABLED(TIMELINE).
 *
 * A thread's time goes in ticks. For a busy thread these are its own samples, so that nothing changes
 * when others take its CPU. For one that mostly sleeps they are sampling periods, since its trouble is
 * often to do the usual for too long.
 */

#include "core/report/report.h"

struct episode {
	u32 place, task;
	u64 from_ns, to_ns;
	u64 samples;
	u64 levels;             /* how many calls lay between the function and the leaf, summed */
	double score;           /* the logarithm of the likelihood ratio to an even spread */
	double part;            /* of the thread's ticks */
	double inside, outside; /* the part of the ticks that the function had */
	bool thread_sleeps;
	bool is_explained; /* by another burst */
};

struct episodes {
	double pace_ns; /* the CPU time that a sample stands for */
	double tries;   /* at how many ticks, of all functions and threads, one could have begun */
	VEC(struct episode) list;
};

enum episode_kind {
	EPISODES_SPARSE, /* the function is more frequent, among others */
	EPISODES_DENSE,  /* the thread does little else; these have sharper edges */
	EPISODE_KINDS,
};

/* Fills a zeroed list, leaving out the faintest. False for lack of memory. */
bool episodes_find(struct episodes *episodes, const struct report *report, u32 event,
		   enum episode_kind kind);
