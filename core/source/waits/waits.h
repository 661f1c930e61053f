#pragma once

/*
 * Accounts for the time that threads spend off the CPU. A source tells of switches and wakes where
 * its kernel reports them, and the rest is found by looks at /proc. docs/waits.md has the method.
 * Call these only if ENABLED(WAITS). Times are those of the samples, and come in order.
 */

#include "core/store/segment.h"
#include "core/unwind/unwind.h"

struct waits;

/* What the source reports. It may change during the run. */
struct wait_means {
	bool switches;   /* else threads are only looked at */
	bool stacks;     /* at each switch... */
	bool is_thinned; /* ...or only at some */
	bool states;     /* with those stacks */
	bool wakers;
	bool hides_kernel;   /* its clock takes no samples there */
	bool clock_is_whole; /* its clock's samples add up to all the running time by themselves */
};

struct waits *waits_new(struct segment *segment, struct tasks *tasks, struct unwinder *unwinder,
			bool foreign);
void waits_free(struct waits *waits);
size_t waits_bytes(const struct waits *waits);
bool waits_find_causes(const struct waits *waits); /* as for --blame */
u32 waits_event(const struct waits *waits);        /* the profile's id */

void waits_use(struct waits *waits, struct wait_means means);
/* Sets waits-partial, if the means leave something unknown. */
void waits_explain(const struct waits *waits, struct findings *findings);
void waits_judge(const struct waits *waits, struct findings *findings); /* ...or the run has */

/* A thread that is there already, or with `is_new` one that has just been made. */
void waits_add_thread(struct waits *waits, i32 pid, i32 tid, u64 time_ns, bool is_new);
void waits_end_thread(struct waits *waits, i32 tid, u64 time_ns);
void waits_note_sample(struct waits *waits, const struct sample *sample,
		       const struct record *record);

/* What a switch says besides its stack. */
struct departure {
	enum thread_state state; /* STATE_RUNNING if it does not say */
	i32 next_tid;            /* of the thread that gets the CPU, or 0 */
	const char *next_name;
};

/* The stack of a thread that is about to leave its CPU. */
void waits_take_stack(struct waits *waits, const struct sample *sample,
		      const struct departure *departure);
/* These use the sample's ids, time and CPU. */
void waits_leave(struct waits *waits, const struct sample *at, bool was_preempted);
void waits_arrive(struct waits *waits, const struct sample *at);
void waits_wake(struct waits *waits, i32 tid, enum waker_kind kind, const struct sample *waker);

/* Call just after a drain that began at `now`. Returns when it is next due, or ~0. */
u64 waits_tend(struct waits *waits, u64 now);
/* Enters in the profile all that has ended, and with `until_ns` also the open waits so far. */
void waits_flush(struct waits *waits, u64 until_ns);
/* The source has closed: forgets the threads. */
void waits_stop(struct waits *waits);
/* The profile is about to drop its rows: keeps the stacks of the threads that still wait. */
void waits_carry_over(struct waits *waits);
