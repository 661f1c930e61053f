/* What the totals of a run say about its profile. */

#include "core/health/timing.h"
#include "core/health/watchdog.h"
#include "core/sys/clock.h"

#define ENOUGH_SAMPLES 100 /* for margins within 10 points */
#define MIN_DUE_SAMPLES 200
#define IDLE_SHARE 20 /* a target is idle when it runs for less than a 20th of the time */

/* Sums one event's readings over the CPUs, and returns whether they have a counter. */
static bool sum_readings(const struct watchdog *watchdog, u32 event, struct reading *sum)
{
	struct reading one;

	*sum = (struct reading){ 0 };
	cpuset_each(&watchdog->source->target->cpus, cpu)
		if (watchdog_read(watchdog, event, cpu, &one)) {
			sum->has_counter = one.has_counter;
			sum->counter += one.counter;
			sum->counter_ns += one.counter_ns;
			sum->target_ns += one.target_ns;
			sum->busy_ns += one.busy_ns;
			sum->weight += one.weight;
			sum->throttled += one.throttled;
			sum->period = MAX(sum->period, one.period);
		}
	return sum->has_counter;
}

/* A note is what a check adds, only beside a 0, and once: new words would be written out again. */
void judge_sample_count(const struct watchdog *watchdog, enum severity severity)
{
	const struct profile *profile = watchdog->source->sink->profile;
	struct findings *findings = watchdog->findings;
	u64 samples = profile->samples - profile->idle_task_samples;
	u64 ms = (sys_now() - watchdog->opened_ns) / MILLISECOND;
	struct reading sum;
	bool known, idle;

	if (samples >= ENOUGH_SAMPLES) {
		finding_clear(findings, FINDING_IDLE_TARGET);
		finding_clear(findings, FINDING_FEW_SAMPLES);
		return;
	}
	if (severity == SEVERITY_NOTE && (samples || finding_of(findings, FINDING_IDLE_TARGET) ||
					  finding_of(findings, FINDING_FEW_SAMPLES)))
		return;
	known = sum_readings(watchdog, 0, &sum) || watchdog->source->target->system;
	idle = known && ms >= 200 && sum.busy_ns / MILLISECOND < ms / IDLE_SHARE;
	if (idle)
		finding_set(findings, FINDING_IDLE_TARGET, SEVERITY_NOTE,
			    "Only running code is sampled: give it work, or check the target.",
			    "The target was idle: it ran for %llu ms in %llu ms.",
			    sum.busy_ns / MILLISECOND, ms);
	else
		finding_clear(findings, FINDING_IDLE_TARGET);
	if (!idle || severity != SEVERITY_NOTE)
		finding_set(findings, FINDING_FEW_SAMPLES, severity,
			    "Record for longer, or raise the rate with -F.",
			    "%llu samples of %s in %llu ms are too few to trust any share.",
			    samples, watchdog->source->plan->events[0].event.name, ms);
}

static void judge_rate(const struct watchdog *watchdog, u32 index)
{
	const struct planned_event *planned = &watchdog->source->plan->events[index];
	const struct event *event = &planned->event;
	u64 period, due, came;
	struct reading sum;

	if (!sum_readings(watchdog, index, &sum) || sum.throttled)
		return;
	period = event->is_clock || !sum.period ? event->period : sum.period;
	/* An idle CPU may sleep through its timer, and a clock runs on in a mode that is left out. */
	due = (event->is_clock ? sum.busy_ns : sum.counter) / period;
	came = sum.weight / period;
	if (due < MIN_DUE_SAMPLES ||
	    (event->is_clock && (event->exclude_user || event->exclude_kernel)))
		return;
	report_rate(watchdog->findings, event->name, came, due,
		    event->is_clock ? sum.target_ns / period : due);
}

void judge_rates(const struct watchdog *watchdog)
{
	for (u32 i = 0; i < watchdog->source->plan->event_count; i++)
		judge_rate(watchdog, i);
}

void judge_ticks(struct watchdog *watchdog)
{
	const struct target *target = watchdog->source->target;
	const struct event *first = &watchdog->source->plan->events[0].event;
	u64 hundredth = (sys_now() - watchdog->opened_ns) / 100;
	struct reading reading;
	int worst;

	if (!watchdog_read_ticks(watchdog) || hundredth < SECOND / 100)
		return;
	/* The busy time of a whole CPU comes from clock samples, which must be many and unfiltered. */
	if (target->system && first->is_clock &&
	    (first->exclude_user || first->exclude_kernel || first->period > hundredth / 2))
		return;
	/* In points. Both figures are sampled, so a short run is allowed more. */
	worst = 5 + (int)(150 * MILLISECOND / hundredth);
	finding_clear(watchdog->findings, FINDING_TICK_ACCOUNTING);
	cpuset_each(&target->cpus, cpu) {
		int ticks =
			(int)((watchdog->ticks_now[cpu] - watchdog->ticks_then[cpu]) / hundredth);
		int truth, gap;

		if (!watchdog_read(watchdog, 0, cpu, &reading) || !reading.has_counter)
			continue;
		truth = (int)(reading.busy_ns / hundredth);
		/* Unless all is watched, others may have used what the ticks show beyond the target. */
		gap = target->system && ticks > truth ? ticks - truth : truth - ticks;
		if (gap <= worst)
			continue;
		worst = gap;
		report_ticks(watchdog->findings, cpu, ticks, truth);
	}
}
