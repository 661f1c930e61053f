//build: TIMELINE

/* Cuts a profile down to a span of time. */

#include "core/profile/profile.h"

static bool holds(const struct time_span *span, u64 time_ns)
{
	return time_ns >= span->from_ns && time_ns < span->to_ns;
}

bool record_clip(struct record *record, u64 from_ns, u64 to_ns)
{
	u64 start = MAX(record->time_ns, from_ns), end = MIN(record_end_ns(record), to_ns);
	u32 length_us;

	if (!record->length_us)
		return record->time_ns >= from_ns && record->time_ns < to_ns;
	if (end < start + 1000)
		return false;
	length_us = (u32)((end - start) / 1000);
	record->weight = (u64)((double)record->weight * length_us / record->length_us + 0.5);
	record->time_ns = start;
	record->length_us = length_us;
	return true;
}

/* Takes as much of the record as it can from the count of this thread. */
static void take_from(struct profile *profile, const struct thread_key *thread, struct record *rest)
{
	struct context_key where = profile->contexts.at[rest->context].key;
	struct count_key key = { .stack = rest->stack };
	struct profile_count *count;
	u64 samples, weight;
	u32 id;

	if (!rest->samples && !rest->weight)
		return;
	where.thread = table_find(&profile->threads, thread);
	key.context = table_find(&profile->contexts, &where);
	id = table_find(&profile->counts, &key);
	if (id == NONE)
		return;
	count = &profile->counts.at[id];
	samples = MIN(count->samples, rest->samples);
	weight = MIN(count->weight, rest->weight);
	count->samples -= samples;
	count->weight -= weight;
	rest->samples -= (u32)samples;
	rest->weight -= weight;
}

/* A record names its thread, but its count may since have been folded with others. */
static void take_out(struct profile *profile, struct record record)
{
	struct thread_key thread =
		profile->threads.at[profile->contexts.at[record.context].key.thread].key;

	take_from(profile, &thread, &record);
	thread.tid = FOLDED_ID;
	take_from(profile, &thread, &record);
	thread.pid = FOLDED_ID;
	take_from(profile, &thread, &record);
}

/* Leaves the samples that have no time, or none. */
static bool keep_untimed(struct profile *profile, bool wanted)
{
	__typeof__(profile->counts) all;
	bool whole = true;

	if (wanted)
		vec_each(&profile->timeline.records, record)
			take_out(profile, *record);
	all = profile->counts;
	memset(&profile->counts, 0, sizeof(profile->counts));
	profile->samples = profile->idle_task_samples = 0;
	vec_each(&all, count)
		if (wanted && (count->samples || count->weight))
			whole &= profile_count(profile, count->key.stack, count->key.context,
					       count->samples, count->weight);
	table_free(&all);
	return whole;
}

static bool keep_timed(struct profile *profile, const struct time_span *span)
{
	struct timeline *timeline = &profile->timeline;
	u32 records = 0, marks = 0;

	vec_each(&timeline->records, record) {
		if (!record_clip(record, span->from_ns, span->to_ns))
			continue;
		if (!profile_count(profile, record->stack, record->context, record->samples,
				   record->weight))
			return false;
		record->time_ns -= span->from_ns;
		timeline->records.at[records++] = *record;
	}
	timeline->records.len = records;
	vec_each(&timeline->marks, mark)
		if (holds(span, mark->time_ns)) {
			mark->time_ns -= span->from_ns;
			timeline->marks.at[marks++] = *mark;
		}
	timeline->marks.len = marks;
	return true;
}

static u64 scale(u64 value, double part)
{
	return (u64)((double)value * part + 0.5);
}

/* Nothing tells when coverage was missing or samples were lost, so each is spread evenly. */
static void shorten_run(struct profile *profile, const struct time_span *span)
{
	struct profile_run *run = &profile->run;
	struct timeline *timeline = &profile->timeline;
	u64 length = span->to_ns - span->from_ns, duration = MIN(length, run->duration_ns);
	double part = run->duration_ns ? (double)duration / (double)run->duration_ns : 1;

	vec_each(&profile->events, event)
		event->covered_ns = scale(event->covered_ns, part);
	vec_each(&profile->cpus, cpu) {
		cpu->covered_ns = scale(cpu->covered_ns, part);
		cpu->lost = scale(cpu->lost, part);
	}
	run->lost = scale(run->lost, part);
	run->throttled = scale(run->throttled, part);
	run->start_ns += span->from_ns;
	if (run->boot_ns)
		run->boot_ns += span->from_ns;
	run->duration_ns = duration;
	run->paused_ns = length - duration;
	timeline->from_ns = CLAMP(timeline->from_ns, span->from_ns, span->to_ns) - span->from_ns;
	timeline->to_ns = CLAMP(timeline->to_ns, span->from_ns, span->to_ns) - span->from_ns;
}

bool profile_select_span(struct profile *profile, struct time_span *span)
{
	const struct timeline *timeline = &profile->timeline;
	u64 end = profile_run_length_ns(&profile->run);
	bool has_head = !timeline_is_kept(timeline) || timeline->from_ns;
	bool has_tail = timeline->to_ns < end;
	bool untimed = (has_head && span->from_ns < timeline->from_ns) ||
		       (has_tail && span->to_ns > timeline->to_ns);
	struct time_span chosen;

	if (untimed && has_head)
		*span = (struct time_span){ 0, MAX(span->to_ns, timeline->from_ns) };
	if (untimed && has_tail)
		*span = (struct time_span){ MIN(span->from_ns, timeline->to_ns), end };
	span->to_ns = MIN(span->to_ns, end);
	span->from_ns = MIN(span->from_ns, span->to_ns);
	/* The last sample may lie at the very end. */
	chosen = (struct time_span){ span->from_ns, span->to_ns == end ? ~0ULL : span->to_ns };
	if (!keep_untimed(profile, untimed) || !keep_timed(profile, &chosen))
		return false;
	shorten_run(profile, span);
	return true;
}
