#include "core/health/timing.h"

#include "core/base/text.h"
#include "core/sys/clock.h"

#define FINE_TIMER (100 * MICROSECOND)

u32 report_low_res_timer(struct findings *findings)
{
	u32 tick = (u32)sys_clock_resolution();

	if (tick < FINE_TIMER)
		return 0;
	finding_set(findings, FINDING_LOW_RES_TIMER, SEVERITY_WARNING,
		    "Where the board has them, use cycles or CONFIG_HIGH_RES_TIMERS.",
		    "Timers fire only on the %u Hz tick, so periodic work is misjudged.",
		    (u32)SECOND / tick);
	return tick;
}

void report_shortfall(struct findings *findings, const char *event, u64 came, u64 due,
		      const char *advice)
{
	finding_add(findings, FINDING_RATE_MISMATCH, SEVERITY_WARNING, advice,
		    "%s gave %llu sample%s where %llu were due.", event, came, plural(came), due);
}

bool ticks_read_cpus(struct cpu_ticks *cpus, u32 count)
{
	struct lines lines;
	struct cpu_ticks ticks;

	if (lines_open(&lines, "/proc/stat") < 0)
		return false;
	while (proc_next_cpu(&lines, &ticks))
		if (ticks.cpu < count)
			cpus[ticks.cpu] = ticks;
	lines_close(&lines);
	return !lines.error;
}

void report_ticks(struct findings *findings, u32 cpu, int tick_percent, int true_percent)
{
	finding_set(findings, FINDING_TICK_ACCOUNTING, SEVERITY_NOTE,
		    "The kernel charges whole ticks, so trust opbox here.",
		    "/proc/stat, and so top, shows CPU %u as %d%% busy; measured, it was %d%%.",
		    cpu, tick_percent, true_percent);
}
