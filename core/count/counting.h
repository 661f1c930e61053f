#pragma once

/* Event totals, behind count and ocount. */

#include "core/event/probe.h"
#include "core/task/target.h"

#define MAX_COUNTED_EVENTS 64

struct counting_request {
	struct target_request target;
	word_list events; /* comma lists; with none, a default set */
	u64 interval_ns;  /* or 0 */
	bool strict;
};

struct counted_event {
	const char *reason; /* the code of the finding that leaves it without any count, or NULL */
	bool by_accounting; /* from /proc and getrusage */
	bool was_held;      /* it waited for a counter for longer than turns explain */
	struct event event; /* its modes are those really counted */
	char label[72];     /* its name, with the mode that was asked for */
	struct cpuset uncovered; /* CPUs whose PMU, if they have one, does not take it */
	struct cpuset probed;
};

/* One event in one slot: a CPU when the whole system is counted, else a thread. */
struct tally {
	struct probe_count now, before; /* `before` is from the last interval */
	struct probe_count moved;       /* when it was last seen to advance */
	struct probe_count earlier;     /* by counters that died when their CPU went offline */
	u64 surveyed_ns;                /* its enabled time when CPUs were last surveyed */
};

struct counter {
	int fd;
	u32 tally;
	bool only_times; /* a clock beside the counters that a thread has on each CPU */
};

struct children_usage {
	u64 cpu_ns, faults_and_switches;
};

struct accounting;

struct counting {
	const struct counting_request *request;
	struct findings findings;
	VEC(struct counted_event) events;
	id_list slots;             /* CPU numbers or thread ids */
	VEC(struct tally) tallies; /* all slots of the first event, then of the next */
	VEC(struct counter) counters;
	struct accounting *accounting;
	u32 reported_faults; /* a bit for each enum fault */
	u64 started_ns;
	struct children_usage earlier_children; /* those of a shell that executed opbox */
	u64 elapsed_ns, elapsed_before_ns;      /* at the last reading, and the one before */
	bool ended;
	struct {
		struct cpuset watched, changed;
		u64 surveyed_ns, unwatched_ns;
		bool is_likely; /* a CPU is offline, or has been */
	} hotplug;
	struct target target;
	struct machine machine;
};

struct count {
	const char *reason; /* if not NULL there is no value, and this finding code says why */
	u64 value;          /* scaled up to the whole time */
	double running_percent;
};

/* Opens the counters and runs nothing. After a failure, counting_close is still due. */
int counting_open(struct counting *counting, const struct counting_request *request,
		  struct err *err);
int counting_start(struct counting *counting, struct err *err);
/* Waits for the next interval or for `ended`, then reads and checks the counters. */
int counting_next(struct counting *counting, struct err *err);
/* An event's count in one slot, or for NONE in all; in the last interval, or since the start. */
struct count counting_result(const struct counting *counting, u32 event, u32 slot, bool interval);
/* Under --strict, fails if any count is missing or is not what was asked for. */
int counting_enforce(const struct counting *counting, struct err *err);
void counting_close(struct counting *counting);
