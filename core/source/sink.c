#include "core/source/sink.h"

int sink_open(struct sink *sink, struct profile *profile, enum unwind_mode unwind, bool foreign,
	      struct err *err)
{
	*sink = (struct sink){ .profile = profile, .images = image_set_new(profile, foreign) };
	sink->tasks = sink->images ? tasks_new(profile, sink->images, foreign) : NULL;
	if (sink->tasks)
		sink->unwinder = unwinder_new(profile, sink->images, unwind, err);
	else
		err_memory(err);
	if (!sink->unwinder) {
		sink_close(sink);
		return -1;
	}
	profile->run.has_stacks = unwind != UNWIND_NONE;
	return 0;
}

void sink_close(struct sink *sink)
{
	if (sink->unwinder)
		unwinder_free(sink->unwinder);
	if (sink->tasks)
		tasks_free(sink->tasks);
	if (sink->images)
		image_set_free(sink->images);
	*sink = (struct sink){ 0 };
}

size_t sink_bytes(const struct sink *sink)
{
	return profile_bytes(sink->profile) + image_set_bytes(sink->images) +
	       tasks_bytes(sink->tasks) + unwinder_bytes(sink->unwinder);
}

static bool count_sample(struct sink *sink, const struct sample *sample)
{
	struct profile *profile = sink->profile;
	bool placed = sample->ip && !(profile->events.at[sample->event].flags & EVENT_IS_TIMING);
	struct process *process;
	u32 thread = tasks_thread(sink->tasks, sample->pid, sample->tid, &process);
	u32 context = profile_context(profile, thread, sample->cpu, sample->event);
	u32 stack = NONE;

	if (placed && !sample->in_kernel)
		process_expect(process, sample->ip);
	if (placed)
		stack = unwind_sample(sink->unwinder, process, sample);
	return (!placed || stack != NONE) &&
	       profile_count(profile, stack, context, 1, sample->weight);
}

void sink_sample(struct sink *sink, const struct sample *sample)
{
	if (sink->full || !count_sample(sink, sample)) {
		sink->dropped++;
		sink_lost(sink, sample->cpu, 1);
	}
}

void sink_lost(struct sink *sink, u32 cpu, u64 samples)
{
	struct profile_cpu *where = profile_cpu(sink->profile, cpu);

	sink->profile->run.lost += samples;
	if (where)
		where->lost += samples;
}

/* A loss of under 1% moves no share by more than a point; one of half may hide anything. */
static enum severity harm(u64 part, u64 whole)
{
	if (part > whole / 2)
		return SEVERITY_ERROR;
	return part > whole / 100 ? SEVERITY_WARNING : SEVERITY_NOTE;
}

void sink_judge(const struct sink *sink)
{
	struct profile *profile = sink->profile;
	u64 lost = profile->run.lost, throttled = profile->run.throttled;
	u64 taken = profile->samples + lost;
	const struct finding *earlier;

	if (lost)
		finding_set(&profile->findings, FINDING_SAMPLES_LOST, harm(lost, taken),
			    "Lower the rate with -F, or give the collector priority with -r 1.",
			    "%llu of %llu samples were lost, as the collector fell behind.", lost,
			    taken);
	earlier = finding_of(&profile->findings, FINDING_THROTTLED);
	/* Each throttle costs the rest of a tick, so several samples. A warning stays as it is. */
	if (throttled && (!earlier || earlier->severity == SEVERITY_NOTE))
		finding_set(&profile->findings, FINDING_THROTTLED,
			    MIN(harm(throttled * 4, taken), SEVERITY_WARNING),
			    "Lower the rate with -F, or raise kernel.perf_event_max_sample_rate.",
			    "The kernel paused sampling at least %llu times.", throttled);
	if (sink->dropped)
		finding_set(&profile->findings, FINDING_MEMORY_LIMIT, harm(sink->dropped, taken),
			    "Free some memory and disk space.",
			    "%llu samples were dropped for lack of memory.", sink->dropped);
	unwinder_judge(sink->unwinder, &profile->findings);
}
