//build: APPLET_DOCTOR

#include <sys/mman.h>

#include "core/base/file.h"
#include "core/health/survey.h"
#include "core/health/timing.h"
#include "core/source/harm.h"
#include "core/sys/clock.h"
#include "core/sys/memory.h"

#define CLOCK_TRIAL_SAMPLES 100 /* their headers fit a ring of one page */
#define TICK_TRIAL (600 * MILLISECOND)
#define TICK_TOLERANCE 15 /* points */
#define LONGEST_TICK (50 * MILLISECOND)

static void try_cpu_clock(struct survey *survey, u32 cpu)
{
	struct timer_survey *timers = &survey->timers;
	u64 period = MAX(2 * MILLISECOND, timers->resolution_ns), deadline = sys_now() + SECOND;
	size_t ring_bytes = 2 * sys_page_size();
	struct probe_count count = { 0 };
	struct event clock = { 0 };
	struct err unused;
	void *ring;
	int fd;

	event_parse(&clock, &survey->machine, "cpu-clock", &unused);
	clock.exclude_kernel = !survey->machine.perf.kernel_mode;
	fd = probe_open(&survey->machine, &clock, cpu, period, -1);
	if (fd < 0)
		return;
	if (!sys_mmap(&ring, ring_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)) {
		const volatile struct perf_event_mmap_page *page = ring;

		/* Seldom into the kernel, where this user may get no samples. */
		while (count.running_ns < CLOCK_TRIAL_SAMPLES * period && sys_now() < deadline) {
			for (volatile u32 spin = 0; spin < 200000; spin++)
				continue;
			if (!probe_spin(fd, &count))
				break;
		}
		timers->samples = (u32)(page->data_head / sizeof(struct perf_event_header));
		timers->samples_due = (u32)(count.running_ns / period);
		sys_munmap(ring, ring_bytes);
	}
	sys_close(fd);
	if (shortfall_matters(timers->samples, timers->samples_due, CLOCK_PRECISION))
		report_shortfall(&survey->findings, clock.name, timers->samples,
				 timers->samples_due, LATE_ADVICE);
}

/* Returns just after a tick, if ticks can be seen. */
static void await_tick(void)
{
	u64 before = sys_clock(CLOCK_MONOTONIC_COARSE), deadline = sys_now() + LONGEST_TICK;

	if (!before) /* such an old kernel may well end every sleep on a tick */
		sys_sleep(1);
	while (before && sys_clock(CLOCK_MONOTONIC_COARSE) == before && sys_now() < deadline)
		continue;
}

/* Works for part of each tick and sleeps through its end, as a timer-driven program does. */
static void try_tick_accounting(struct survey *survey, u32 cpu)
{
	struct timer_survey *timers = &survey->timers;
	struct cpu_ticks *cpus = sys_alloc((cpu + 1) * sizeof(*cpus));
	u64 tick = timers->tick_ns, start, now, used, before;

	if (!cpus || !ticks_read_cpus(cpus, cpu + 1)) {
		sys_free(cpus);
		return;
	}
	before = cpus[cpu].busy_ns;
	await_tick();
	used = sys_clock(CLOCK_PROCESS_CPUTIME_ID);
	for (start = now = sys_now(); now - start < TICK_TRIAL; now = sys_now()) {
		/* A coarse timer wakes us at the tick itself, which can seem just before it. */
		bool is_coarse = timers->resolution_ns >= tick / 2;
		u64 phase = (now - start + (is_coarse ? tick / 10 : 0)) % tick;

		if (phase > tick / 2)
			sys_sleep(is_coarse ? 1 : tick - phase + tick / 10);
	}
	used = sys_clock(CLOCK_PROCESS_CPUTIME_ID) - used;
	if (ticks_read_cpus(cpus, cpu + 1)) {
		timers->true_percent = (u32)(used * 100 / (now - start));
		timers->tick_percent =
			(u32)MIN((cpus[cpu].busy_ns - before) * 100 / (now - start), 100);
	}
	sys_free(cpus);
	/* We sleep through the ticks, so a higher figure is other work, which spoils the trial. */
	if (timers->tick_percent > timers->true_percent + TICK_TOLERANCE)
		timers->true_percent = timers->tick_percent = 0;
	if (timers->true_percent > timers->tick_percent + TICK_TOLERANCE)
		report_ticks(&survey->findings, cpu, (int)timers->tick_percent,
			     (int)timers->true_percent);
}

void survey_timers(struct survey *survey, u32 cpu)
{
	struct timer_survey *timers = &survey->timers;

	timers->resolution_ns = sys_clock_resolution();
	timers->tick_ns = report_low_res_timer(&survey->findings);
	if (!timers->tick_ns)
		timers->tick_ns = sys_tick_ns();
	file_read_text(timers->clocksource, sizeof(timers->clocksource),
		       "/sys/devices/system/clocksource/clocksource0/current_clocksource");
	try_cpu_clock(survey, cpu);
	if (timers->tick_ns)
		try_tick_accounting(survey, cpu);
}
