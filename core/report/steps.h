#pragma once

/* A report's moments, summed over equal steps of time. Call this only if ENABLED(TIMELINE). */

#include "core/report/report.h"

struct step {
	u64 key; /* how many steps lie before it */
	u64 from_ns;
	u64 length_ns; /* of the part that was recorded */
	struct tally busy;
	u64 clock_ns;
	u32 top_place; /* the function with the most weight */
	u64 top_weight;
};

struct steps {
	u64 step_ns;             /* 0 has a round one chosen */
	TABLE(struct step) rows; /* in order; time that was not recorded has none */
};

int steps_make(struct steps *steps, const struct report *report, u32 event, struct err *err);
/* In percent of one CPU; NaN when the profile has no clock. */
double step_cpu_use(const struct step *step, const struct report *report, u32 event);
