//build: SOURCE_PERF
/* What the counters say: totals for the watchdog, coverage, and CPUs that come and go. */

#include "core/base/text.h"
#include "core/source/harm.h"
#include "core/source/perf/perf.h"
#include "core/sys/clock.h"

/* A CPU's own clock may trail ours this much, and a sixteenth, before it counts as stopped. */
#define CLOCK_SLACK_NS (20 * MILLISECOND)

void perf_read_counters(struct perf_source *perf)
{
	if (perf->counters_are_fresh)
		return;
	perf->counters_are_fresh = true;
	vec_each(&perf->descriptors, descriptor) {
		struct post *post = &perf->posts.at[descriptor->post];
		u64 values[4] = { 0 }; /* count, time running, id, lost */

		if (sys_read(descriptor->fd, values, sizeof(values)) <= 0)
			continue;
		if (descriptor->tracks)
			post->target_ns += values[1] - descriptor->ran_ns;
		if (descriptor->stream != TRACKER) {
			struct yield *yield = &post->yields[descriptor->stream];

			yield->counter += values[0] - descriptor->counter;
			yield->counter_ns += values[1] - descriptor->ran_ns;
			yield->lost_records += values[3] - descriptor->lost;
		}
		descriptor->counter = values[0];
		descriptor->ran_ns = values[1];
		descriptor->lost = values[3];
	}
}

u64 perf_busy_ns(const struct perf_source *perf)
{
	u64 busy_ns = 0;

	vec_each(&perf->posts, post)
		busy_ns += post->busy_ns + post->yields[perf->clock_stream].excused;
	return busy_ns;
}

u64 perf_segment_busy_ns(const struct perf_source *perf)
{
	return perf_busy_ns(perf) - perf->busy_before_segment_ns;
}

/* Adds to the CPU's coverage. False if its events have died, as they do when it goes offline. */
static bool count_coverage(struct perf_source *perf, struct post *post, u64 now)
{
	u64 passed = now - post->watched_since_ns, covered = passed;

	if (perf->source->target->system)
		covered = post->target_ns - post->surveyed_ns;
	else if (!cpuset_has(&perf->online, (u32)post->cpu))
		covered = 0;
	sink_cover(perf->source->sink, (u32)post->cpu, (i64)covered);
	post->watched_since_ns = sys_now(); /* after the reading, which may have come late */
	post->surveyed_ns = post->target_ns;
	return !perf->source->target->system || covered + CLOCK_SLACK_NS + passed / 16 >= passed;
}

/* A CPU that comes online works unseen until the next survey. */
static void judge_hotplug(const struct perf_source *perf)
{
	u64 gap_ns = perf_mean_gap_ns(perf);
	u64 samples = perf_segment_busy_ns(perf) / gap_ns;

	if (perf->has_blind_cpu)
		return;
	finding_set_hotplug(sink_findings(perf->source->sink), &perf->hotplugged,
			    perf->unwatched_ns, margin_in_samples(samples) * gap_ns,
			    "'opbox report --by cpu' shows how long each CPU was covered.");
}

void perf_survey_cpus(struct perf_source *perf)
{
	struct cpuset before = perf->online;
	u64 now = sys_now();
	struct err err;

	cpuset_online(&perf->online);
	if (perf->source->target->system)
		perf_read_counters(perf);
	for (u32 i = 0; i < perf->posts.len && perf->posts.at[i].cpu >= 0; i++) {
		struct post *post = &perf->posts.at[i];
		u32 cpu = (u32)post->cpu;
		bool online = cpuset_has(&perf->online, cpu);
		bool changed = online != cpuset_has(&before, cpu);

		if (post->watched && !count_coverage(perf, post, now)) {
			perf_close_events(perf, i);
			changed = true;
		}
		if (changed)
			cpuset_add(&perf->hotplugged, cpu);
		perf->expects_hotplug |= !post->watched;
		if (!online || post->watched)
			continue;
		perf->unwatched_ns += now - perf->surveyed_at_ns;
		tasks_distrust(sink_tasks(perf->source->sink)); /* its execs went unreported */
		if (perf_watch_post(perf, i, &err) && err.code != -ENODEV) {
			perf->has_blind_cpu = true;
			finding_set(sink_findings(perf->source->sink), FINDING_CPU_HOTPLUG,
				    SEVERITY_WARNING, "Keep all CPUs online, or use -e cpu-clock.",
				    "CPU %u came online and its work is missing: %.200s", cpu,
				    err.text);
		}
	}
	perf->surveyed_at_ns = now;
	judge_hotplug(perf);
}
