//build: SOURCE_PERF
/* Takes the records out of the rings, in the order of their times. */

#include "core/source/perf/perf.h"
#include "core/source/perf/switches.h"
#include "core/sys/clock.h"

#define DRAINED (~0ULL) /* a post's next_time */

static const struct perf_event_header *header_at_tail(const struct post *post)
{
	return ring_peek(&post->ring, 0);
}

static u64 word_at_tail(const struct post *post, u32 offset)
{
	return *(const u64 *)ring_peek(&post->ring, offset);
}

static inline void look_at_tail(const struct perf_source *perf, struct post *post)
{
	const struct perf_event_header *header;
	u32 offset;

	post->next_time = DRAINED;
	if (post->ring.tail == post->head)
		return;
	header = header_at_tail(post);
	offset = header->type == PERF_RECORD_SAMPLE
			 ? SAMPLE_TIME_OFFSET
			 : perf_time_offset(&perf->streams[0].layout, header->type, header->size);
	post->next_time = offset ? word_at_tail(post, offset) : 0;
}

/*
 * A clock's samples tell the period that their event was born with. That is right for a thread
 * that inherited it, but the event that we opened has whatever we last gave it.
 */
static u64 weigh(struct perf_source *perf, struct descriptor *descriptor,
		 const struct perf_sample *parsed)
{
	const struct stream *stream = &perf->streams[descriptor->stream];
	const struct plan *plan = perf->source->plan;
	u64 weight = parsed->sample.weight ? parsed->sample.weight : descriptor->period;

	if (parsed->stream_id == parsed->id) {
		if (stream->planned.event.is_clock)
			weight = descriptor->period;
		weight += descriptor->credit;
		descriptor->credit = 0;
		descriptor->samples++;
		if (plan_has_interval(plan) && stream->redraws)
			perf_redraw(descriptor, random_between(&perf->random, plan->min_gap_ns,
							       plan->max_gap_ns));
	}
	return weight;
}

static inline struct descriptor *descriptor_at_tail(struct perf_source *perf,
						    const struct post *post, u32 offset)
{
	__typeof__(perf->descriptors.at->key) key = { word_at_tail(post, offset) };
	u32 row = perf->last_descriptor;

	if (!ENABLED(FAST_SAMPLE_PATH) || row >= perf->descriptors.len ||
	    perf->descriptors.at[row].key.id != key.id)
		row = perf->last_descriptor = table_find(&perf->descriptors, &key);
	return row == NONE || perf->descriptors.at[row].stream == TRACKER
		       ? NULL
		       : &perf->descriptors.at[row];
}

static bool is_filtered(const struct planned_event *planned, const struct sample *sample)
{
	return planned->filter_modes &&
	       (sample->in_kernel ? planned->event.exclude_kernel : planned->event.exclude_user);
}

/* On a slow core the ring goes on filling while the first stacks are worked out. */
static bool is_nearly_full(const struct post *post, const struct sample *sample)
{
	if (ENABLED(FAST_SAMPLE_PATH) && !sample->stack && !sample->chain)
		return false; /* it has nothing to cut short */
	return ring_head(&post->ring) - post->ring.tail > post->ring.bytes / 4 * 3;
}

static void take_sample(struct perf_source *perf, struct post *post, void *record, u32 bytes)
{
	struct descriptor *descriptor = descriptor_at_tail(perf, post, SAMPLE_ID_OFFSET);
	struct perf_sample parsed;
	struct sample *sample = &parsed.sample;
	struct stream *stream;
	struct yield *yield;

	if (!descriptor)
		return; /* its event was replaced a moment after it was taken */
	stream = &perf->streams[descriptor->stream];
	if (!perf_parse_sample(&stream->layout, record, bytes, &parsed)) {
		sink_lost(perf->source->sink, (u32)post->cpu, 1);
		return;
	}
	sample->event = stream->event;
	sample->time_ns = perf->record_ns;
	sample->weight = weigh(perf, descriptor, &parsed);
	sample->hurry = is_nearly_full(post, sample);
	if (post->cpu >= 0)
		sample->cpu = (u32)post->cpu;
	if (parsed.in_guest)
		sample->ip = 0; /* the address is another machine's */
	yield = &post->yields[descriptor->stream];
	yield->samples++;
	yield->weight += sample->weight;
	if (sample->pid && descriptor->stream == perf->clock_stream) {
		post->busy_ns += sample->weight;
		perf->turn_busy_ns += sample->weight;
	}
	yield->sampled_at_busy_ns = post->busy_ns;
	sample->weight += perf_weigh_youth(perf, descriptor->stream, sample);
	if (stream->redraws && !plan_has_interval(perf->source->plan))
		sample->weight = perf_thin(perf, stream, sample->weight);
	sample->weight = perf_round(stream, sample->weight);
	if (sample->weight && !is_filtered(&stream->planned, sample))
		sink_sample(perf->source->sink, sample);
}

/*
 * An idle CPU has no tick to renew its allowance, so it gets throttled until the next one. That
 * hides little work, unless the allowance is so small that every short sleep uses it up.
 */
static void take_throttle(struct perf_source *perf, struct post *post, u32 bytes)
{
	enum { ID_OFFSET = 16, THREAD_OFFSET = 32, SMALL_ALLOWANCE = 32 };
	const struct descriptor *descriptor = descriptor_at_tail(perf, post, ID_OFFSET);
	bool is_often = false;

	if (descriptor) {
		struct yield *yield = &post->yields[descriptor->stream];

		is_often = yield->throttled++ > yield->samples / SMALL_ALLOWANCE;
	}
	if (is_often || bytes <= THREAD_OFFSET || word_at_tail(post, THREAD_OFFSET))
		sink_throttled(perf->source->sink);
}

/* Time never runs back, though an interrupt can write its record ahead of an older one. */
static void date_record(struct perf_source *perf, u64 time)
{
	if (ENABLED(FEATURE_OLD_PERF_CLOCK) && time)
		time = perf_clock_monotonic(&perf->clock, time);
	else if (!perf->source->machine->perf.clockid)
		return;
	perf->record_ns = MAX(perf->record_ns, time);
}

static void take_record(struct perf_source *perf, struct post *post)
{
	enum { LOST_COUNT_OFFSET = 16 };
	struct perf_event_header header = *header_at_tail(post);
	struct sink *sink = perf->source->sink;
	void *record;

	if (header.size < sizeof(header) || header.size > post->head - post->ring.tail) {
		/* No later record can be found, so the kernel gets the whole ring back. */
		ring_release(&post->ring, post->head - post->ring.tail);
		sink_lost(sink, (u32)post->cpu, 1);
		return;
	}
	record = ring_record(&post->ring, header.size, perf->spare);
	date_record(perf, post->next_time);
	if (header.type == PERF_RECORD_SAMPLE) {
		take_sample(perf, post, record, header.size);
	} else if (header.type == PERF_RECORD_LOST) {
		post->lost_records += word_at_tail(post, LOST_COUNT_OFFSET);
		post->overflowed = post->full; /* this record tells only of what came before it */
		tasks_distrust(sink_tasks(sink));
		table_free(&perf->young); /* their exits may be lost */
	} else if (header.type == PERF_RECORD_THROTTLE) {
		take_throttle(perf, post, header.size);
	} else {
		if (header.type == PERF_RECORD_FORK || header.type == PERF_RECORD_EXIT)
			perf_note_life(perf, post, record);
		perf_watch_for_hiding(perf, post, record);
		tasks_set_time(sink_tasks(sink), perf->record_ns);
		perf_apply_record(sink, &perf->streams[0].layout, record, header.size,
				  (u32)post->cpu);
		if (ENABLED(WAITS) && sink_waits(sink) &&
		    (header.type != PERF_RECORD_FORK || perf->source->target->follow))
			perf_apply_to_waits(sink_waits(sink), &perf->streams[0].layout, record,
					    header.size, (u32)post->cpu, perf->record_ns);
	}
	ring_release(&post->ring, header.size);
}

/*
 * A sample may depend on a mapping that was reported in a ring whose head was read a moment too
 * early. So the heads are read twice: all up to the first reading is due, and whatever came before
 * that, on any CPU, is complete by the second.
 */
void perf_drain_rings(struct perf_source *perf)
{
	u64 began_ns = perf_switches(perf) ? sys_now() : 0;

	vec_each(&perf->posts, post)
		post->due = post->ring.control ? ring_head(&post->ring) : 0;
	vec_each(&perf->posts, post) {
		post->head = post->ring.control ? ring_head(&post->ring) : 0;
		post->full = post->ring.control &&
			     post->head - post->ring.tail + perf->needs.stack_bytes + 512 >
				     post->ring.bytes;
		post->overflowed |= post->full;
		look_at_tail(perf, post);
	}
	if (perf_switches(perf))
		switches_look_ahead(perf->switches);
	if (ENABLED(FEATURE_OLD_PERF_CLOCK))
		perf_clock_tie(&perf->clock);
	else if (!perf->source->machine->perf.clockid)
		perf->record_ns = sys_now();
	for (;;) {
		struct post *first = perf->posts.at;
		u64 others_time = DRAINED;
		bool any_due = false;

		vec_each(&perf->posts, post) {
			any_due |= (i32)(post->due - post->ring.tail) > 0;
			if (ENABLED(FAST_SAMPLE_PATH) && post != first)
				others_time =
					MIN(others_time, MAX(post->next_time, first->next_time));
			if (post->next_time < first->next_time)
				first = post;
		}
		if (!any_due)
			break;
		if (perf_switches(perf))
			switches_take_until(perf, first->next_time);
		/* What came before the head of every other ring needs no new comparison. */
		do {
			take_record(perf, first);
			look_at_tail(perf, first);
		} while (ENABLED(FAST_SAMPLE_PATH) && first->next_time < others_time &&
			 (i32)(first->due - first->ring.tail) > 0 && !perf_switches(perf));
	}
	if (perf_switches(perf)) {
		switches_take_until(perf, began_ns);
		switches_shift(perf, began_ns);
	}
}
