//kconfig: config FEATURE_TICK_CHECK
//kconfig:	bool "Say when the kernel's tick accounting is wrong"
//kconfig:	default SET_DEFAULT
//kconfig:	help
//kconfig:	  Holds /proc/stat, which top shows, against the CPU use that a recording
//kconfig:	  measured. That also reveals clock samples that a whole CPU has missed.
#include "core/health/timing.h"
#include "core/health/watchdog.h"
#include "core/sys/clock.h"

#define MIN_DUE_SAMPLES 100

/*
 * No witness is enough alone: an idle CPU may sleep through its timer, busy ticks can alias, and a
 * virtual CPU that is halted in an interrupt is not idle. So work was missed only if all agree.
 */
void judge_busy_time(const struct watchdog *watchdog)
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
		if (due / first->period < MIN_DUE_SAMPLES || due < seen + MAX(due / 5, slack))
			continue;
		/* An idle CPU uses up its allowance of samples, and stays throttled when work comes. */
		finding_add(
			watchdog->findings, FINDING_RATE_MISMATCH,
			totals.throttled || seen < due / 2 ? SEVERITY_WARNING : SEVERITY_NOTE,
			totals.throttled ? "Raise kernel.perf_event_max_sample_rate, or lower -F."
					 : "Interrupts came late or were masked; try a lower -F.",
			"Samples show CPU %u as %llu%% busy, and /proc/stat as at least %llu%%.",
			cpu, seen * 100 / watched, due * 100 / watched);
	}
}

void judge_ticks(const struct watchdog *watchdog)
{
	const struct target *target = watchdog->source->target;
	const struct event *first = &watchdog->source->plan->events[0].event;
	u64 hundredth = (sys_now() - watchdog->judged_since_ns) / 100;
	struct event_totals totals;
	const struct finding *mismatch;
	int worst;

	if (hundredth < SECOND / 100)
		return;
	finding_clear(watchdog->findings, FINDING_TICK_ACCOUNTING);
	mismatch = finding_of(watchdog->findings, FINDING_RATE_MISMATCH);
	/* Where samples are missing, it may be the ticks that are right. */
	if (target->system && mismatch && mismatch->severity > SEVERITY_NOTE)
		return;
	/* The busy time of a whole CPU comes from clock samples, which must be many and unfiltered. */
	if (target->system && first->is_clock &&
	    (first->exclude_user || first->exclude_kernel || first->period > hundredth / 2))
		return;
	/* In points. Both figures are sampled, so a short run is allowed more. */
	worst = 5 + (int)(150 * MILLISECOND / hundredth);
	cpuset_each(&target->cpus, cpu) {
		int ticks = (int)((watchdog->ticks_now[cpu].busy_ns -
				   watchdog->ticks_then[cpu].busy_ns) /
				  hundredth);
		int truth, gap;

		if (!watchdog_read(watchdog, 0, cpu, &totals))
			continue;
		/* Part of this CPU's time was not watched. */
		if (target->system && totals.watched_ns < hundredth * 95)
			continue;
		truth = (int)(totals.busy_ns / hundredth);
		/* Unless all is watched, others may have used what the ticks show beyond the target. */
		gap = target->system && ticks > truth ? ticks - truth : truth - ticks;
		if (gap <= worst)
			continue;
		worst = gap;
		report_ticks(watchdog->findings, cpu, ticks, truth);
	}
}
