#pragma once

/*
 * Time that threads spent off the CPU. It is counted like any event, under the name "off-cpu" and of
 * the kind EVENT_WAITING_TIME: the weight is nanoseconds, the stack is where the thread waited, and
 * the context has no CPU but a row of `waits`. A sample is one piece of a wait, or stands for several
 * short ones, so samples tell how firm a figure is, and not how often a thread waited. The sampled
 * clock has the rest of a thread's life. The numbers of the enums are stored in profiles.
 */

#include "core/base/util.h"

#define WAIT_EVENT_NAME "off-cpu"
#define WALL_EVENT_NAME "wall-time" /* in reports: that and the clock together */

enum thread_state {
	STATE_RUNNING,  /* never that of a wait */
	STATE_RUNNABLE, /* waits for a CPU */
	STATE_SLEEPING, /* also where the recording could not tell the state */
	STATE_IO,       /* uninterruptible */
	THREAD_STATES,
};

/* What ended a wait. */
enum waker_kind {
	WAKER_UNKNOWN, /* the recording could not tell */
	WAKER_THREAD,
	WAKER_INTERRUPT,
	WAKER_TIMER,
	WAKER_SCHEDULER, /* gave it a CPU; for STATE_RUNNABLE */
	WAKER_NOT_YET,   /* it still waited when this piece was written */
	WAKER_KINDS,
};

/*
 * The cause is what kept the thread waiting, at a random instant of this piece: what its waker was
 * doing, or for STATE_RUNNABLE what held the CPU. Where the waker was itself waiting, it is
 * that wait's cause. A sleep with no culprit, such as a timer's, is its own cause.
 */
struct profile_wait {
	struct wait_key {
		u32 state;
		u32 waker_kind;
		u32 waker;       /* a thread for WAKER_THREAD, else NONE */
		u32 culprit;     /* the thread of the cause, or NONE */
		u32 cause_stack; /* the culprit's; NONE if not known, as outside the target */
	} key;
};

struct profile;
struct context_key;

/* Call these only if ENABLED(WAITS). */

/* As profile_context, for the wait of a thread. */
u32 profile_wait_context(struct profile *profile, u32 thread, u32 event,
			 const struct wait_key *wait);
/* NULL unless the context's event is of waiting time. The pointer lasts until a wait is added. */
const struct wait_key *profile_wait_of(const struct profile *profile, u32 context);
/* The event of waiting time, and the clock that has the running time beside it; or NONE. */
u32 profile_wait_event(const struct profile *profile);
u32 profile_clock_event(const struct profile *profile);
/* Reads values that a later release may add as the vaguest that this one knows. */
void wait_tame(struct wait_key *wait);
const char *thread_state_name(enum thread_state state);
