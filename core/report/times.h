#pragma once

/*
 * When a report's samples were taken, in nanoseconds from the start of the recording. Call these only
 * if ENABLED(TIMELINE).
 */

#include "core/profile/profile.h"

struct report;

/* Samples of one of the report's counts, and when they came. */
struct moment {
	u64 time_ns, weight;
	u32 count, samples;
	u32 length_us; /* of a wait that is kept whole */
	bool is_wait;
};

struct report_times {
	bool wants_moments; /* each profile must then have been cut down to its timeline */
	bool takes_any;     /* the moments that there are, with the waits kept whole */
	u64 zero_ns;        /* that start, by the wall clock; no profile begins before it */
	u64 grain_ns;
	bool is_unsorted;
	/* Until times_finish these are by the wall clock. Then they are in order, and no spans overlap. */
	VEC(struct time_span) spans; /* in which every sample has its time */
	VEC(struct moment) moments;
	VEC(struct timeline_mark) marks; /* with strings of the report */
};

/* `counts` gives the report's id for each of the profile's counts. False for lack of memory. */
bool times_take(struct report *report, const struct profile *profile, const u32 *counts);
void times_finish(struct report_times *times);
/* For sorting anything that starts with its time. */
int compare_times(const void *first, const void *second);
u64 times_length_ns(const struct report_times *times); /* of all spans */
void times_release(struct report_times *times);

/* From the first span to the last; there must be one. */
static inline struct time_span times_reach(const struct report_times *times)
{
	return (struct time_span){ times->spans.at[0].from_ns,
				   times->spans.at[times->spans.len - 1].to_ns };
}

/* That of one of its samples. */
static inline u64 moment_weight(const struct moment *moment, u32 sample)
{
	u32 samples = MAX(moment->samples, 1);

	return moment->weight / samples + (sample < moment->weight % samples);
}
