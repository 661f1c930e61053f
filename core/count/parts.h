#pragma once

/* What the files behind counting.h share. */

#include "core/count/counting.h"

static inline struct tally *tallies_of(const struct counting *counting, u32 event)
{
	return counting->tallies.at + (size_t)event * counting->slots.len;
}

/* Parses the events and opens each for every slot. */
int counters_open(struct counting *counting, struct err *err);
/* For a CPU or thread that comes during the run. Returns its slot, or NONE without memory. */
u32 counting_add_slot(struct counting *counting, u32 id);
/* Opens and enables the counters of such a slot. Returns 0 or -errno. */
int counting_start_slot(struct counting *counting, u32 slot);
/* Leaves an event without a count, and reports why. */
void counting_reject(struct counting *counting, struct counted_event *counted,
		     struct diagnosis *diagnosis);
/* Holds the last reading against the time, and tries the PMU where a count looks wrong. */
void counting_check(struct counting *counting);
/* After a reading of whole CPUs: opens counters on those that have come online. */
void counting_follow_cpus(struct counting *counting);
/* Opens counters on the app's processes that have started since. */
void counting_follow_app(struct counting *counting);
struct children_usage counting_children_usage(void); /* of all that this process has waited for */

/* The kernel's own books, for what perf_event cannot count here. */
bool accounting_offers(const struct counting *counting, const struct event *event);
int accounting_read(struct counting *counting, struct err *err); /* the first call is the zero */
u64 accounting_value(const struct accounting *accounting, const struct event *event);
void accounting_free(struct accounting *accounting);
