#pragma once

/* Where live samples come from. Each kind is one entry of the `sources` registry. */

#include "core/base/registry.h"
#include "core/event/probe.h"
#include "core/source/recording.h"
#include "core/source/sink.h"
#include "core/sys/file.h"

#define MAX_SAMPLED_EVENTS 24
#define CAN_CHOOSE_RATE (ENABLED(FEATURE_CPU_BUDGET) || ENABLED(FEATURE_RARE_EVENTS))

struct planned_event {
	u32 rate_hz;        /* if not 0, the period should follow this rate of samples */
	bool filter_modes;  /* the PMU cannot exclude a mode, so samples are filtered by theirs */
	struct event event; /* its period is the mean to start with, and is never 0 */
};

/* What is really sampled, once the request has been held against the device. */
struct plan {
	u32 event_count;
	bool fixed_period, strict;
	bool prefers_stacks;        /* to any kind of event, as the user has named none */
	bool chooses_rate;          /* the user has left it to opbox */
	u32 stack_bytes;            /* to copy for unwinding, if the user has chosen */
	u64 min_gap_ns, max_gap_ns; /* for --interval; else 0 */
	struct planned_event events[MAX_SAMPLED_EVENTS];
};

static inline bool plan_has_interval(const struct plan *plan)
{
	return ENABLED(FEATURE_INTERVAL) && plan->max_gap_ns;
}

/* Running totals of one planned event on one CPU, since the source was opened or restarted. */
struct event_totals {
	u64 counter;    /* where the source cannot read it, the least that it must have counted */
	u64 counter_ns; /* for how long the event held a counter, on the target's time */
	u64 due;        /* the least that `weight` should be; 0 if the source cannot tell */
	u64 weight;     /* of all samples, also those that were lost or filtered by their mode */
	u64 watched_ns; /* how long the target was there: for the whole system, idle time too */
	u64 busy_ns;    /* how long it ran */
	u64 throttled;
	/* Not totals: */
	u64 period;           /* the mean now in use */
	u64 inherited_period; /* the longest that new threads have kept, or 0 */
	u64 quiet_ns; /* how long the target has run since the last sample, where that is known */
};

struct source;

struct source_kind {
	const char *name;
	u8 rank; /* --source auto tries the lowest first */
	const char *default_event;
	bool reports_exits; /* it tells the sink of an exit as soon as that happens */
	bool follows_waits;
	bool (*gives_registers)(const struct machine *machine); /* of user code; NULL for never */
	bool counts_coverage; /* it keeps profile->cpus; else all online CPUs count as watched */
	/* 0 if this kernel and user can use it for that target; else says why not. Changes nothing. */
	int (*usable)(const struct machine *machine, const struct target *target, struct err *err);
	/* Refuses an event of a kind that it never samples, or narrows it to what it can see. */
	int (*admit)(struct source *source, struct event *event, struct err *err);
	/* As probe_event. NULL: it finds such faults when it opens. */
	void (*probe)(const struct machine *machine, const struct event *event,
		      const struct cpuset *cpus, struct diagnosis *diagnosis);
	u32 (*rate_limit_hz)(void); /* that the kernel sets, or 0. May be NULL. */
	/* Starts sampling (a held command: from its exec), and fills `fds`. Undoes all on failure. */
	int (*open)(struct source *source, struct err *err);
	/* Takes what has arrived into the sink (with `all`, up to this instant); sets `wake_ns`. */
	void (*drain)(struct source *source, bool all);
	/* Makes periods longer by `times` / `over`, in the plan too. May be NULL. */
	void (*slow_down)(struct source *source, u32 times, u32 over);
	/* Opens the events afresh, from a plan that may have changed. NULL: close and open. */
	int (*restart)(struct source *source, struct err *err);
	/* Fills `totals`, which is zeroed. Returns whether that CPU is watched just now. */
	bool (*read)(struct source *source, u32 event, u32 cpu, struct event_totals *totals);
	/* Adds the findings that only it can make, from its tallies so far. */
	void (*judge)(struct source *source);
	void (*begin_segment)(struct source *source); /* those tallies start from nothing */
	void (*close)(struct source *source);
};

REGISTRY(struct source_kind, sources);

struct source {
	const struct source_kind *kind;
	const struct machine *machine;
	struct plan *plan;
	struct target *target;
	struct sink *sink;
	void *state; /* the kind's own */
	/* The collector calls drain when one of these is ready, and at the latest at wake_ns. */
	VEC(struct pollfd) fds;
	u64 wake_ns;
	bool is_ending; /* this drain is the last before it closes */
};

/* The profile's id for a planned event, or NONE. */
u32 source_event_id(const struct source *source, const struct planned_event *planned);
void planned_slow_down(struct planned_event *planned, u32 times, u32 over);
/* Sets source->kind to the named one, or for NULL and "auto" to the first usable after it. */
int source_choose(struct source *source, const char *name, struct err *err);
/* Fails for the events that only perf_event has, such as page-faults. */
int source_refuse_software_event(const struct event *event, struct err *err);
/* Finds what keeps the source from sampling a hardware event on those CPUs, if it can tell. */
void source_probe(const struct source *source, const struct event *event, const struct cpuset *cpus,
		  struct diagnosis *diagnosis);
/* Opens its kind. What that finds is true for as long as it samples, so in every segment. */
int source_start(struct source *source, struct err *err);
