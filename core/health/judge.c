/* What the totals of a run say about its profile. */

#include "core/base/text.h"
#include "core/health/timing.h"
#include "core/health/watchdog.h"
#include "core/source/harm.h"
#include "core/sys/clock.h"

#define ENOUGH_SAMPLES 100 /* for margins within 10 points */
#define COUNTER_PRECISION 32
#define TURN_PRECISION 16 /* the counter is off for a moment at each change of lane */
#define MIN_DUE_SAMPLES 100
#define LEAST_JUDGED_NS (500 * MILLISECOND)
#ifdef CONFIG_WAITS
#define WAITS_ADVICE "--off-cpu records where it waits."
#else
#define WAITS_ADVICE "With CONFIG_WAITS, --off-cpu records where it waits."
#endif
#define JUST_BEGUN_MS 200
#define IDLE_SHARE 20 /* a target is idle when it runs for less than a 20th of the time */

/* Over all CPUs. */
static void sum_totals(const struct watchdog *watchdog, u32 event, struct event_totals *sum)
{
	struct event_totals one;

	*sum = (struct event_totals){ 0 };
	cpuset_each(&watchdog->source->target->cpus, cpu) {
		watchdog_read(watchdog, event, cpu, &one);
		sum->counter += one.counter;
		sum->counter_ns += one.counter_ns;
		sum->due += one.due;
		sum->weight += one.weight;
		sum->watched_ns += one.watched_ns;
		sum->busy_ns += one.busy_ns;
		sum->throttled += one.throttled;
		sum->period = MAX(sum->period, one.period);
		sum->inherited_period = one.inherited_period;
	}
}

/*
 * At a dump or the end, too few samples are a warning. During the run they are a note, and only while
 * there are none at all. That note is not updated, since each change would cause a write.
 */
void judge_sample_count(const struct watchdog *watchdog, enum severity severity)
{
	struct sink_totals totals = sink_totals(watchdog->source->sink);
	struct findings *findings = watchdog->findings;
	u64 samples = totals.busy_samples;
	u64 ms = (sys_now() - watchdog->judged_since_ns) / MILLISECOND;
	struct event_totals sum;
	bool idle, live = severity == SEVERITY_NOTE;
	const struct finding *few;

	/* With --off-cpu the waits count too, as one sample for each millisecond of the run. */
	if (samples >= ENOUGH_SAMPLES ||
	    (sink_waits(watchdog->source->sink) && ms >= ENOUGH_SAMPLES)) {
		finding_clear(findings, FINDING_IDLE_TARGET);
		finding_clear(findings, FINDING_FEW_SAMPLES);
		return;
	}
	if (!samples && ms < JUST_BEGUN_MS && !watchdog->source->is_ending)
		return; /* it has only just begun */
	sum_totals(watchdog, 0, &sum);
	idle = ms >= JUST_BEGUN_MS && sum.busy_ns / MILLISECOND < ms / IDLE_SHARE;
	if (finding_of(findings, FINDING_PROGRAM_HIDDEN))
		idle = false; /* it may have been busy out of sight */
	if (!idle)
		finding_clear(findings, FINDING_IDLE_TARGET);
	else if (!live || (!samples && !finding_of(findings, FINDING_IDLE_TARGET)))
		finding_set(findings, FINDING_IDLE_TARGET, SEVERITY_NOTE,
			    WAITS_ADVICE
			    " If it should be busy, check that it is the right target.",
			    "The target was idle: it ran for %llu ms in %llu ms.",
			    sum.busy_ns / MILLISECOND, ms);
	few = finding_of(findings, FINDING_FEW_SAMPLES);
	if (live && (samples || idle)) {
		if (few && few->severity == SEVERITY_NOTE)
			finding_clear(findings, FINDING_FEW_SAMPLES);
	} else if (!live || !few) {
		finding_set(findings, FINDING_FEW_SAMPLES, severity,
			    "Record for longer, or raise -F.",
			    "Too few to trust: %llu sample%s of %s in %llu ms.", samples,
			    plural(samples), watchdog->source->plan->events[0].event.name,
			    totals.duration_ns / MILLISECOND);
	}
}

void judge_waiting(const struct watchdog *watchdog)
{
	const struct source *source = watchdog->source;
	u64 passed = sys_now() - watchdog->judged_since_ns - source->target->idle_tail_ns;
	struct event_totals sum;

	finding_clear(watchdog->findings, FINDING_MOSTLY_WAITING);
	sum_totals(watchdog, 0, &sum);
	if (!source->target->system && !sink_waits(source->sink) &&
	    (i64)passed >= (i64)LEAST_JUDGED_NS && sum.busy_ns < passed / 2 &&
	    !finding_of(watchdog->findings, FINDING_IDLE_TARGET) &&
	    !finding_of(watchdog->findings, FINDING_PROGRAM_HIDDEN))
		finding_set(watchdog->findings, FINDING_MOSTLY_WAITING, SEVERITY_NOTE, WAITS_ADVICE,
			    "The target was off the CPU for %llu%% of the time, which this profile "
			    "leaves out.",
			    100 - sum.busy_ns * 100 / passed);
}

void watchdog_explain(const struct watchdog *watchdog)
{
	judge_sample_count(watchdog, SEVERITY_NOTE);
}

static void judge_rate(const struct watchdog *watchdog, u32 index)
{
	const struct event *event = &watchdog->source->plan->events[index].event;
	const struct finding *limit = finding_of(watchdog->findings, FINDING_THROTTLED);
	u64 period, due, came, due_with_counter = 0, missed = 0;
	struct event_totals sum;

	sum_totals(watchdog, index, &sum);
	/* What threads have under way is no loss, and may be many of a period that has since shrunk. */
	period = event->is_clock || !sum.period ? event->period
						: MAX(sum.period, sum.inherited_period);
	for (u32 cpu = 0; cpu < watchdog->cpus; cpu++)
		missed += watchdog->marks[index * watchdog->cpus + cpu].missed;
	due = sum.due / period;
	came = sum.weight / period;
	if (event->is_hardware && sum.counter_ns)
		due_with_counter =
			(u64)((double)due * (double)sum.watched_ns / (double)sum.counter_ns);
	if (sum.throttled && limit && limit->severity >= SEVERITY_WARNING)
		return; /* that has told the cause */
	if (shortfall_matters(came, due, event->is_clock ? CLOCK_PRECISION : COUNTER_PRECISION) ||
	    missed / period > margin_in_samples(due))
		report_shortfall(watchdog->findings, event->name, came, due,
				 sum.throttled ? THROTTLE_ADVICE : LATE_ADVICE);
	else if (shortfall_matters(due, due_with_counter, TURN_PRECISION))
		report_shortfall(watchdog->findings, event->name, came, due_with_counter,
				 "It waited for a counter; sample fewer events, or stop the other "
				 "profiler.");
}

/*
 * Warns that samples missed work only if three measures agree, since each can be wrong alone. Samples
 * are also missing when an idle CPU sleeps through its timer. /proc/stat's busy ticks can alias. And
 * its idle time is too low when a virtual CPU is halted in an interrupt.
 */
static void judge_busy_time(const struct watchdog *watchdog)
{
	const struct source *source = watchdog->source;
	const struct event *first = &source->plan->events[0].event;
	struct event_totals totals;

	if (!source->target->system || !first->is_clock || first->exclude_user ||
	    first->exclude_kernel)
		return;
	cpuset_each(&source->target->cpus, cpu) {
		u64 idle = watchdog->ticks_now[cpu].idle_ns - watchdog->ticks_then[cpu].idle_ns;
		u64 busy = watchdog->ticks_now[cpu].busy_ns - watchdog->ticks_then[cpu].busy_ns;
		u64 seen, watched, missing, due, slack;

		if (!watchdog_read(watchdog, 0, cpu, &totals))
			continue;
		seen = totals.busy_ns;
		watched = totals.watched_ns;
		missing = watched - MIN(totals.weight, watched);
		due = MIN(watched - MIN(idle, watched), seen + missing);
		due = MIN(due, busy);
		/* The interrupt of an idle sample is not idle time, and no sample can see it. */
		slack = watched / 50 + (totals.weight - seen) / 20 + 2 * STAT_TICK_NS;
		if (due / first->period < MIN_DUE_SAMPLES || due < seen + slack ||
		    !shortfall_matters(seen / first->period, due / first->period, CLOCK_PRECISION))
			continue;
		/* An idle CPU uses up its allowance of samples, and stays throttled when work comes. */
		finding_add(
			watchdog->findings, FINDING_RATE_MISMATCH, SEVERITY_WARNING,
			totals.throttled ? THROTTLE_ADVICE
					 : "The work ran with interrupts off, or between samples; "
					   "try cycles or another -F.",
			"Samples show CPU %u as %llu%% busy, and /proc/stat as at least %llu%%.",
			cpu, seen * 100 / watched, due * 100 / watched);
	}
}

void judge_rates(const struct watchdog *watchdog)
{
	struct source *source = watchdog->source;

	finding_clear(watchdog->findings, FINDING_RATE_MISMATCH);
	if (watchdog->earlier_mismatch.severity > SEVERITY_NOTE)
		finding_merge(watchdog->findings, &watchdog->earlier_mismatch);
	source->kind->judge(source);
	for (u32 i = 0; i < source->plan->event_count; i++)
		judge_rate(watchdog, i);
	judge_busy_time(watchdog);
}

/*
 * --strict accepts notes and three warnings: few samples, which the margins already show, and a fixed
 * period or polling, which under --strict happen only if the user asked for them.
 */
static bool is_accepted(const struct finding *finding)
{
	static const u8 codes[] = { FINDING_FEW_SAMPLES, FINDING_FIXED_PERIOD, FINDING_POLLED };

	for (size_t i = 0; i < ARRAY_LEN(codes); i++)
		if (!strcmp(finding->code, finding_code_name(codes[i])))
			return true;
	return finding->severity == SEVERITY_NOTE;
}

int health_enforce(const struct source *source, struct err *err)
{
	vec_each(&sink_findings(source->sink)->list, finding)
		if (source->plan->strict && !is_accepted(finding))
			return err_set(err, "--strict fails on %s: %s %s", finding->code,
				       finding->message, finding->advice);
	return 0;
}
