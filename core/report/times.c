//build: TIMELINE

#include "core/report/report.h"
#include "core/sys/clock.h"

#define SEAM_NS MILLISECOND /* the files of a series join more closely than this */

static bool take_moments(struct report *report, const struct profile *profile, const u32 *counts,
			 u64 shift)
{
	const struct timeline *timeline = &profile->timeline;
	struct report_times *times = &report->times;

	if (!vec_reserve(&times->moments, timeline->records.len))
		return false;
	vec_each(&timeline->records, record) {
		struct count_key key = { record->stack, record->context };
		u32 id = table_find(&profile->counts, &key);

		if (id != NONE && counts[id] < report->counts.len)
			times->moments.at[times->moments.len++] =
				(struct moment){ shift + CLAMP(record->time_ns, timeline->from_ns,
							       timeline->to_ns - 1),
						 MAX(record->weight, record->samples), counts[id],
						 record->samples };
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
	return !times->wants_moments || take_moments(report, profile, counts, shift);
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
	if (times->spans.len < 2)
		return;
	vec_sort(&times->spans, compare_times);
	vec_sort(&times->moments, compare_times);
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
