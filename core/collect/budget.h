#pragma once

/* Holds the collector's own use of the CPU by lowering the rate. Needs FEATURE_CPU_BUDGET. */

#include "core/source/source.h"

/* All zeros is one that has not begun. */
struct budget {
	u64 since_ns, spent_ns; /* the present window */
	i64 debt_ns;
	u64 samples, sum, squares; /* of the segment so far, and of their slowdowns */
	u32 slowdown, worst;       /* in sixteenths */
};

/* May be repeated. `used_ns` is the CPU time that starting up took. */
void budget_begin(struct budget *budget, struct source *source, u64 now, u64 used_ns);
/* `spent_ns` is CPU time that has gone to sampling since the last call. */
void budget_keep(struct budget *budget, struct source *source, u64 now, u64 spent_ns);
/* Once the rate has changed, gives a planned event's entry in the profile what margins need. */
void budget_describe(const struct budget *budget, const struct event *event,
		     struct profile_event *stored);
