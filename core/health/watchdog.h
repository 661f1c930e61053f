#pragma once

/* What watchdog.c, which acts during a run, shares with the files that sum it up. */

#include "core/health/health.h"
#include "core/task/proc.h"

/* Where one event on one CPU stood when it was last seen to work. */
struct mark {
	u64 counter, due, weight, throttled; /* when its samples last kept up with its counter */
	u64 good_ns;                         /* and when that was */
	u64 moved_counter, moved_counter_ns, moved_ran_ns; /* when its counter last advanced */
	u64 missed;         /* events without a sample, in stretches that lacked many of theirs */
	u64 longest_period; /* threads that were inherited keep the period they were born with */
	struct event_totals unjudged; /* the totals from before the segment */
};

struct watchdog {
	struct source *source;
	struct findings *findings;
	u32 cpus;            /* one more than the target's highest */
	u64 segment_ns;      /* when the segment began */
	u64 judged_since_ns; /* then, or when the source was restarted */
	u64 reopened_ns;     /* after a fault; 0 if there was none */
	u64 patience_ns;     /* for how long the target may run while a counter stands still */
	struct cpu_ticks *ticks_then, *ticks_now; /* for each CPU */
	struct mark *marks;                       /* by event, then CPU */
	struct finding earlier_mismatch; /* in this segment, before the source was last opened */
};

/* The totals since judged_since_ns. Returns whether that CPU is watched. */
bool watchdog_read(const struct watchdog *watchdog, u32 event, u32 cpu,
		   struct event_totals *totals);

/* Explains a profile that has too few samples, or takes that back once it has enough. */
void judge_sample_count(const struct watchdog *watchdog, enum severity severity);
void judge_waiting(const struct watchdog *watchdog); /* after that */
void judge_rates(const struct watchdog *watchdog);
void judge_ticks(const struct watchdog *watchdog);
