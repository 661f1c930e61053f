//kconfig: config FEATURE_TICK_CHECK
//kconfig:	bool "Say when the kernel's tick accounting is wrong"
//kconfig:	default SET_DEFAULT
//kconfig:	help
//kconfig:	  Holds /proc/stat, which top shows, against the CPU use that a recording
//kconfig:	  measured.
#include "core/health/timing.h"
#include "core/health/watchdog.h"
#include "core/sys/clock.h"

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
