//build: SOURCE_PERF
/*
 * A new thread has a whole period to run before its first sample, and what it has run of a period
 * when it ends is never sampled. The counters do have that time, so it is shared out among the
 * threads that ended. One that gave no sample gets its part under its own name, with no place in
 * the code. The parts of the others go to first samples, since it is a thread's start that
 * samples cover too thinly.
 */

#include "core/source/harm.h"
#include "core/source/perf/perf.h"
#include "core/sys/clock.h"

#define WHOLE 256        /* a claim is in these parts of a stream's mean period */
#define BRIEF_SAMPLES 4  /* a thread that gives fewer is worth a shorter period */
#define PLACED_SAMPLES 2 /* one sample, always at the same age, says little of a thread's code */
#define BIRTH_NS 200000  /* about what a fork takes, which no sample may show */
#define FORGETTING 32
#define UNSEEN_PRECISION 100

struct task_record {
	struct perf_event_header header;
	i32 pid, parent_pid, tid, parent_tid;
	u64 time;
};

void perf_note_life(struct perf_source *perf, const struct post *post, const void *record)
{
	const struct task_record *task = record;
	const struct target *target = perf->source->target;
	bool is_birth = task->header.type == PERF_RECORD_FORK;
	struct young_thread *thread;
	u32 row;

	if (is_birth)
		perf->turn_busy_ns += BIRTH_NS;
	if (target->system || !target->follow || task->header.size < sizeof(*task))
		return;
	row = is_birth ? table_intern(&perf->young, &task->tid)
		       : table_find(&perf->young, &task->tid);
	if (row == NONE)
		return;
	thread = &perf->young.at[row];
	if (is_birth) {
		for (struct stream *each = perf->streams; each < perf->streams + perf->stream_count;
		     each++)
			each->inherited_period =
				MAX(each->inherited_period, each->planned.event.period);
		*thread = (struct young_thread){
			task->tid, task->pid, .born = task->time,
			.speedup = perf->speedup * MAX(perf_thinning(perf) / WHOLE_RATE, 1)
		};
		return;
	}
	thread->life_ns = task->time - thread->born;
	thread->ended_ns = perf->record_ns;
	thread->cpu = (u32)post->cpu;
	perf->briefs += thread->samples < BRIEF_SAMPLES * thread->speedup;
	perf->some_have_ended = true;
	perf->short_life_ns += perf->short_life_ns / FORGETTING;
	if (!perf->short_life_ns || thread->life_ns < perf->short_life_ns)
		perf->short_life_ns = thread->life_ns;
}

u64 perf_weigh_youth(struct perf_source *perf, u32 index, const struct sample *sample)
{
	struct stream *stream = &perf->streams[index];
	u32 row = perf->young.len ? table_find(&perf->young, &sample->tid) : NONE;
	struct young_thread *thread;
	u64 extra;

	if (row == NONE)
		return 0;
	thread = &perf->young.at[row];
	thread->samples += index == perf->clock_stream;
	if (thread->sampled & 1U << index)
		return 0;
	thread->sampled |= 1U << index;
	extra = MIN(stream->owed, sample->weight);
	stream->owed -= extra;
	return extra;
}

/* A clock counts the kernel's time even where it may not sample it. */
static bool counts_exactly(const struct event *event)
{
	return !event->is_clock || !event->exclude_kernel;
}

/*
 * About how much it ran unsampled. Its life includes waits, so that is only a bound. Where no
 * counter will correct it, the lives of those that waited least are a better one.
 */
static u32 claim_of(const struct perf_source *perf, u32 index, const struct young_thread *thread)
{
	const struct stream *stream = &perf->streams[index];
	const struct planned_event *planned = &stream->planned;
	u64 gap_ns = planned->rate_hz ? (u32)SECOND / planned->rate_hz : 0,
	    life_ns = thread->life_ns;
	u32 period = WHOLE / (stream->redraws ? thread->speedup : 1);

	if (!thread->ended_ns)
		return 0;
	if (thread->sampled & 1U << index)
		return period / 2;
	if (planned->event.is_clock)
		gap_ns = planned->event.period;
	if (!counts_exactly(&planned->event))
		life_ns = MIN(life_ns, perf->short_life_ns);
	return life_ns < gap_ns ? MIN((u32)(life_ns * WHOLE / gap_ns) + 1, period) : period;
}

static void give_unplaced(struct perf_source *perf, struct stream *stream,
			  const struct young_thread *thread, u64 weight)
{
	struct sample sample = { .pid = thread->pid,
				 .tid = thread->key,
				 .cpu = thread->cpu,
				 .event = stream->event,
				 .time_ns = thread->ended_ns,
				 .weight = perf_round(stream, perf_thin(perf, stream, weight)) };

	if (sample.weight)
		sink_unplaced(perf->source->sink, &sample, 1, WORK_OF_THREAD);
}

static void settle_stream(struct perf_source *perf, u32 index)
{
	struct stream *stream = &perf->streams[index];
	const struct event *event = &stream->planned.event;
	u64 claims = 0, owed = 0, most, found;

	vec_each(&perf->young, thread)
		claims += claim_of(perf, index, thread);
	most = claims * event->period / WHOLE;
	if (counts_exactly(event)) /* a thread has a period under way on each CPU */
		most += most / 2;
	found = perf_excuse_shortfall(perf, index, most);
	for (u32 row = 0; found && row < perf->young.len; row++) {
		const struct young_thread *thread = &perf->young.at[row];
		u64 part = found * claim_of(perf, index, thread) / claims;

		if (thread->sampled & 1U << index)
			owed += part;
		else
			give_unplaced(perf, stream, thread, part);
		if (index == perf->clock_stream && thread->samples < PLACED_SAMPLES)
			perf->unseen_ns += part;
	}
	stream->owed = owed + MIN(stream->owed, owed);
}

void perf_settle_lives(struct perf_source *perf)
{
	if (!perf->some_have_ended)
		return;
	perf->some_have_ended = false;
	for (u32 i = 0; i < perf->stream_count; i++)
		if (!perf->streams[i].kernel_rate && !perf->streams[i].planned.event.exclude_user)
			settle_stream(perf, i);
	for (u32 row = perf->young.len; row--;)
		if (perf->young.at[row].ended_ns)
			table_remove(&perf->young, row);
}

void perf_judge_lives(struct perf_source *perf)
{
	u64 gap_ns = perf_mean_gap_ns(perf), unseen_ns = perf->unseen_ns;
	u64 busy_ns = perf_segment_busy_ns(perf), ran_ns = MAX(busy_ns, unseen_ns);

	/* A young thread loses none of an event that is taken every time. */
	if (!stream_takes_all(&perf->streams[0]) &&
	    shortfall_matters((ran_ns - unseen_ns) / gap_ns, ran_ns / gap_ns, UNSEEN_PRECISION))
		finding_add(
			sink_findings(perf->source->sink), FINDING_RATE_MISMATCH, SEVERITY_WARNING,
			"Record with -a, or raise -F.",
			"Short-lived threads ran %llu of %llu ms where no sample could fall. Their "
			"own shares include that time, but those of their functions are off.",
			unseen_ns / MILLISECOND, ran_ns / MILLISECOND);
}
