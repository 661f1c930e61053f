//build: TIMELINE

#include "core/report/report.h"
#include "core/sys/clock.h"

#define MOST_SPREAD (1U << 20) /* moments, for the waits of one profile */
#define SEAM_NS MILLISECOND    /* the files of a series join more closely than this */

struct spreading {
	u64 period_ns, step_ns;
	u64 owed_ns; /* waited, and in no sample yet */
};

static struct spreading plan_spreading(const struct profile *profile)
{
	u32 event = profile_wait_event(profile);
	u64 period = event == NONE ? 1 : MAX(profile->events.at[event].period, 1), waited = 0;

	vec_each(&profile->timeline.records, record)
		waited += record->length_us ? record->weight : 0;
	return (struct spreading){ period, MAX(period, waited / MOST_SPREAD), period / 2 };
}

/* Turns a wait into the samples that a clock would have taken of it. Some may get none. */
static bool spread(struct report_times *times, struct moment wait, struct spreading *spreading)
{
	u64 steps = MAX((wait.weight + spreading->step_ns / 2) / spreading->step_ns, 1);
	u64 gap_ns = wait.length_us * MICROSECOND / steps;

	if (!vec_reserve(&times->moments, (size_t)steps))
		return false;
	for (u64 step = 0; step < steps; step++) {
		u64 weight = wait.weight / steps + (step < wait.weight % steps);

		spreading->owed_ns += weight;
		times->moments.at[times->moments.len++] = (struct moment){
			wait.time_ns + step * gap_ns + gap_ns / 2, weight, wait.count,
			(u32)(spreading->owed_ns / spreading->period_ns), .is_wait = true
		};
		spreading->owed_ns %= spreading->period_ns;
	}
	return true;
}

static bool take_moments(struct report *report, const struct profile *profile, const u32 *counts,
			 u64 shift)
{
	const struct timeline *timeline = &profile->timeline;
	struct report_times *times = &report->times;
	struct spreading spreading =
		ENABLED(WAITS) ? plan_spreading(profile) : (struct spreading){ 0 };

	vec_each(&timeline->records, record) {
		struct count_key key = { record->stack, record->context };
		u32 id = table_find(&profile->counts, &key);
		u64 time = CLAMP(record->time_ns, timeline->from_ns, timeline->to_ns - 1);
		struct moment moment = { shift + time,
					 MAX(record->weight, record->samples),
					 id == NONE ? NONE : counts[id],
					 record->samples,
					 (u32)MIN(record->length_us,
						  (timeline->to_ns - 1 - time) / MICROSECOND),
					 record->length_us };

		if (moment.count >= report->counts.len)
			continue;
		times->is_unsorted |= moment.is_wait;
		if (ENABLED(WAITS) && moment.is_wait && !times->takes_any) {
			if (!spread(times, moment, &spreading))
				return false;
		} else if (vec_reserve(&times->moments, 1)) {
			times->moments.at[times->moments.len++] = moment;
		} else {
			return false;
		}
	}
	return true;
}

bool times_take(struct report *report, const struct profile *profile, const u32 *counts)
{
	const struct timeline *timeline = &profile->timeline;
	struct report_times *times = &report->times;
	u64 shift = profile->run.start_ns;
	struct time_span *span;

	if (!timeline_is_kept(timeline))
		return true;
	span = vec_push(&times->spans);
	if (!span)
		return false;
	*span = (struct time_span){ shift + timeline->from_ns, shift + timeline->to_ns };
	times->grain_ns = MAX(times->grain_ns, profile->run.time_grain_ns);
	vec_each(&timeline->marks, from) {
		u32 text = strings_intern(&report->strings, profile_text(profile, from->text));
		struct timeline_mark *mark = text == NONE ? NULL : vec_push(&times->marks);

		if (!mark)
			return false;
		*mark = (struct timeline_mark){ shift + from->time_ns, text };
	}
	return !(times->wants_moments || times->takes_any) ||
	       take_moments(report, profile, counts, shift);
}

int compare_times(const void *first, const void *second)
{
	return COMPARE(*(const u64 *)first, *(const u64 *)second);
}

void times_finish(struct report_times *times)
{
	u32 kept = 0;

	vec_each(&times->moments, moment)
		moment->time_ns -= times->zero_ns;
	vec_each(&times->marks, mark)
		mark->time_ns -= times->zero_ns;
	vec_each(&times->spans, span)
		*span = (struct time_span){ span->from_ns - times->zero_ns,
					    span->to_ns - times->zero_ns };
	if (times->spans.len > 1 || times->is_unsorted)
		vec_sort(&times->moments, compare_times);
	if (times->spans.len < 2)
		return;
	vec_sort(&times->spans, compare_times);
	vec_sort(&times->marks, compare_times);
	vec_each(&times->spans, span) {
		struct time_span *last = &times->spans.at[kept];

		if (span->from_ns <= last->to_ns + SEAM_NS)
			last->to_ns = MAX(last->to_ns, span->to_ns);
		else
			times->spans.at[++kept] = *span;
	}
	times->spans.len = kept + 1;
}

u64 times_length_ns(const struct report_times *times)
{
	u64 length = 0;

	vec_each(&times->spans, span)
		length += span->to_ns - span->from_ns;
	return length;
}

void times_release(struct report_times *times)
{
	vec_free(&times->spans);
	vec_free(&times->moments);
	vec_free(&times->marks);
}
