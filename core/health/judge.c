/* What the totals of a run say about its profile. */

#include "core/health/timing.h"
#include "core/health/watchdog.h"
#include "core/sys/clock.h"

#define ENOUGH_SAMPLES 100 /* for margins within 10 points */
#define MIN_DUE_SAMPLES 200
#define HARMLESS_GAPS 20 /* one part in this of all events */
#define IDLE_SHARE 20    /* a target is idle when it runs for less than a 20th of the time */

/* Over all CPUs. */
static void sum_totals(const struct watchdog *watchdog, u32 event, struct event_totals *sum)
{
	struct event_totals one;

	*sum = (struct event_totals){ 0 };
	cpuset_each(&watchdog->source->target->cpus, cpu) {
		watchdog_read(watchdog, event, cpu, &one);
		sum->counter += one.counter;
		sum->due += one.due;
		sum->weight += one.weight;
		sum->watched_ns += one.watched_ns;
		sum->busy_ns += one.busy_ns;
		sum->throttled += one.throttled;
		sum->period = MAX(sum->period, one.period);
	}
}

/* A note is what a check adds, only beside a 0, and once: new words would be written out again. */
void judge_sample_count(const struct watchdog *watchdog, enum severity severity)
{
	struct sink_totals totals = sink_totals(watchdog->source->sink);
	struct findings *findings = watchdog->findings;
	u64 samples = totals.busy_samples;
	u64 ms = (sys_now() - watchdog->judged_since_ns) / MILLISECOND;
	struct event_totals sum;
	bool idle, live = severity == SEVERITY_NOTE;
	const struct finding *few;

	if (samples >= ENOUGH_SAMPLES) {
		finding_clear(findings, FINDING_IDLE_TARGET);
		finding_clear(findings, FINDING_FEW_SAMPLES);
		return;
	}
	sum_totals(watchdog, 0, &sum);
	idle = ms >= 200 && sum.busy_ns / MILLISECOND < ms / IDLE_SHARE;
	if (ENABLED(FEATURE_HIDDEN_PROGRAMS) && finding_of(findings, FINDING_PROGRAM_HIDDEN))
		idle = false; /* it may have been busy out of sight */
	if (!idle)
		finding_clear(findings, FINDING_IDLE_TARGET);
	else if (!live || (!samples && !finding_of(findings, FINDING_IDLE_TARGET)))
		finding_set(findings, FINDING_IDLE_TARGET, SEVERITY_NOTE,
			    "Give it work, or check the target.",
			    "The target was idle: it ran for %llu ms in %llu ms.",
			    sum.busy_ns / MILLISECOND, ms);
	few = finding_of(findings, FINDING_FEW_SAMPLES);
	if (live && (samples || idle)) {
		if (few && few->severity == SEVERITY_NOTE)
			finding_clear(findings, FINDING_FEW_SAMPLES);
	} else if (!live || !few) {
		finding_set(findings, FINDING_FEW_SAMPLES, severity,
			    "Record for longer, or raise -F.",
			    "%llu samples of %s in %llu ms are too few to trust.", samples,
			    watchdog->source->plan->events[0].event.name,
			    totals.duration_ns / MILLISECOND);
	}
}

void watchdog_explain(const struct watchdog *watchdog)
{
	judge_sample_count(watchdog, SEVERITY_NOTE);
}

static void judge_rate(const struct watchdog *watchdog, u32 index)
{
	const struct planned_event *planned = &watchdog->source->plan->events[index];
	const struct event *event = &planned->event;
	u64 period, due, came, missed = 0;
	struct event_totals sum;

	sum_totals(watchdog, index, &sum);
	if (sum.throttled)
		return;
	period = event->is_clock || !sum.period ? event->period : sum.period;
	for (u32 cpu = 0; cpu < watchdog->cpus; cpu++)
		missed += watchdog->marks[index * watchdog->cpus + cpu].missed;
	due = sum.due / period;
	came = sum.weight / period;
	if (due < MIN_DUE_SAMPLES)
		return;
	report_rate(watchdog->findings, event->name, came, due,
		    event->is_clock ? sum.watched_ns / period : due,
		    missed > sum.counter / HARMLESS_GAPS);
}

void judge_rates(const struct watchdog *watchdog)
{
	struct source *source = watchdog->source;

	finding_clear(watchdog->findings, FINDING_RATE_MISMATCH);
	source->kind->judge(source);
	for (u32 i = 0; i < source->plan->event_count; i++)
		judge_rate(watchdog, i);
	if (ENABLED(FEATURE_TICK_CHECK))
		judge_busy_time(watchdog);
}
