#pragma once

/*
 * When the newest samples were taken, as read from a file. Times are from the run's start, and go
 * on through a suspend. The counts hold these samples too, and all that came outside the span.
 */

#include "core/base/vec.h"

/* What the sink makes of a sample. Several that nothing tells apart may share one. */
struct record {
	u64 time_ns;
	u64 weight;
	u32 stack; /* NONE when only the thread is known */
	u32 context;
	u32 samples;
	/*
	 * A wait starts at time_ns and lasts this long, within the timeline's span; else 0. Its weight
	 * is spread evenly over that time, and is less where it stands for several short waits.
	 */
	u32 length_us;
};

#define LONGEST_RECORD_NS 3600000000000ULL /* a longer wait is held in pieces */

static inline u64 record_end_ns(const struct record *record)
{
	return record->time_ns + record->length_us * 1000ULL;
}

/* Cuts a wait down to a span. False if nothing of the record lies in it. Needs TIMELINE. */
bool record_clip(struct record *record, u64 from_ns, u64 to_ns);

#define MAX_MARK_BYTES 200

struct timeline_mark {
	u64 time_ns;
	u32 text; /* a string */
};

struct timeline {
	u64 from_ns, to_ns;              /* every sample between these has its time */
	VEC(struct record) records;      /* in order of time; only after store_read_timed */
	VEC(struct timeline_mark) marks; /* in order of time */
};

static inline bool timeline_is_kept(const struct timeline *timeline)
{
	return ENABLED(TIMELINE) && timeline->to_ns > timeline->from_ns;
}

struct profile;

struct time_span {
	u64 from_ns, to_ns;
};

/*
 * Cuts the counts, times and timeline of a profile that has its records down to the samples in a
 * span, whose end is excluded. A part without times is taken whole if the span touches it, and
 * `span` becomes what was taken. The run then starts there. A wait is cut at the span's ends. False
 * when memory has run out.
 */
bool profile_select_span(struct profile *profile, struct time_span *span);
