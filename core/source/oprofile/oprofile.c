//kconfig: config SOURCE_OPROFILE
//kconfig:	bool "oprofile: the old kernel driver, /dev/oprofile"
//kconfig:	default SET_ANDROID
//kconfig:	select FEATURE_CPU_TABLES
//kconfig:	help
//kconfig:	  On kernels from before perf_event, the only way to the PMU and to
//kconfig:	  samples of the kernel.
#include "core/sys/oprofile.h"
#include "core/base/file.h"
#include "core/base/text.h"
#include "core/event/generic.h"
#include "core/source/harm.h"
#include "core/source/oprofile/driver.h"
#include "core/source/oprofile/tasks.h"
#include "core/source/periods.h"
#include "core/sys/clock.h"
#include "core/sys/memory.h"
#include "core/task/proc.h"

#define WATCH_GAP_NS (10 * MILLISECOND)
/* The driver moves each CPU's samples to the buffer ten times a second, on a tick. */
#define MOVE_GAP_NS (100 * MILLISECOND)
#define SETTLE_NS (MOVE_GAP_NS + MOVE_GAP_NS / 4)
#define READ_GAP_NS MOVE_GAP_NS
#define USUAL_TICK_NS (10 * MILLISECOND)
/* It never throttles, so a short period can keep a CPU in its interrupt for good. */
#define MAX_RATE_HZ_OF_DRIVER 5000
#define MIN_RARE_PERIOD 500
#define MIN_DUE_SAMPLES 200
#define TICK_PRECISION 8 /* of the busy time in /proc/stat */

struct cpu_totals {
	u64 samples[OPROFILE_COUNTERS];
	u64 lost;
	u64 ticked_ns; /* its busy time, as /proc/stat has counted it */
	u64 unidle_ns; /* its time that was not idle; see read_busy_time */
};

struct oprofile_cpu {
	struct cpu_totals now, at_start, at_segment;
};

struct oprofile {
	struct source *source;
	struct oprofile_driver driver;
	struct oprofile_tasks tasks;
	struct oprofile_counter counters[OPROFILE_COUNTERS];
	u8 event_of[OPROFILE_COUNTERS]; /* in the plan */
	bool stacks;
	u64 started_ns, read_ns, lost_elsewhere, lost_before_segment;
	struct cpuset online_at_segment;
	u32 cpus;
	struct oprofile_cpu each[];
};

static const struct source_kind oprofile_source;

static struct findings *findings_of(const struct source *source)
{
	return sink_findings(source->sink);
}

static int oprofile_usable(const struct machine *machine, const struct target *target,
			   struct err *err)
{
	(void)machine;
	(void)target;
	return driver_check(err);
}

static int oprofile_admit(struct source *source, struct event *event, struct err *err)
{
	(void)source;
	return source_refuse_software_event(event, err);
}

/* Reports why the driver cannot count cycles, and plans a clock in their place; or refuses. */
static int plan_clock(struct source *source, enum finding_code code, enum severity severity,
		      const char *evidence, const char *advice, struct err *err)
{
	struct plan *plan = source->plan;
	struct planned_event *planned = &plan->events[0];
	struct event asked = planned->event;

	if (plan->strict || plan->event_count > 1 || !asked.is_cycles)
		return err_set(err, "%s: %s, and %s. %s", finding_code_name(code), evidence,
			       plan->strict ? "--strict forbids a clock in its place"
					    : "a clock can stand in only for cycles alone",
			       advice);
	finding_add(findings_of(source), code, severity, advice,
		    "%s; sampling on cpu-clock instead.", evidence);
	generic_find("cpu-clock", &planned->event);
	planned->event.exclude_kernel = asked.exclude_kernel;
	planned->event.exclude_user = asked.exclude_user;
	planned->event.period = SECOND / (planned->rate_hz ? planned->rate_hz : DEFAULT_RATE_HZ);
	planned->rate_hz = 0;
	return 0;
}

static int plan_timer(struct oprofile *oprofile, struct err *err)
{
	struct source *source = oprofile->source;
	struct event *event = &source->plan->events[0].event;
	const struct cpu_backend *backend = source->machine->pmus[0].backend;
	u64 tick = sys_tick_ns();

	if ((!event->is_clock || source->plan->event_count > 1) &&
	    plan_clock(source, FINDING_NO_PMU, SEVERITY_NOTE,
		       "The OProfile driver is in timer mode",
		       backend && backend->traits & CPU_NO_PMU
			       ? "This core has no PMU."
			       : "It uses the PMU only if it knows the core and was loaded without "
				 "timer=1.",
		       err))
		return -1;
	oprofile->counters[0].period = event->period = tick ? tick : USUAL_TICK_NS;
	source->plan->fixed_period = true;
	finding_set(findings_of(source), FINDING_FIXED_PERIOD, SEVERITY_WARNING,
		    sys_clock_resolution() < event->period
			    ? "Compare with --source poll, which varies the period."
			    : "This kernel has no finer timer.",
		    "The OProfile driver's timer samples once a tick, every %llu ms, so work that "
		    "the tick drives can be missed or overcounted.",
		    event->period / MILLISECOND);
	return 0;
}

static void limit_rate(const struct source *source, struct event *event)
{
	u64 mhz = source->machine->mhz ? source->machine->mhz : 1000;
	bool frequent = event->is_cycles || text_after(event->name, "ins");
	u64 least = frequent ? mhz * (1000000 / MAX_RATE_HZ_OF_DRIVER) : MIN_RARE_PERIOD;

	if (event->period < least)
		finding_add(findings_of(source), FINDING_THROTTLED, SEVERITY_NOTE,
			    "Ask for a longer period.",
			    "The period of %s was raised from %llu to %llu, as the OProfile driver "
			    "would swamp the CPU.",
			    event->name, event->period, least);
	event->period = CLAMP(event->period, least, INT32_MAX / 2);
}

static int plan_counters(struct oprofile *oprofile, struct err *err)
{
	struct source *source = oprofile->source;
	struct random random;

	random_seed(&random);
	for (u32 i = 0; i < source->plan->event_count; i++) {
		struct event *event = &source->plan->events[i].event;
		int counter;

		limit_rate(source, event);
		counter = driver_assign(&oprofile->driver, source->machine, event,
					oprofile->counters, err);
		if (counter < 0)
			return -1;
		oprofile->event_of[counter] = (u8)i;
		/* It cannot change while the driver runs, but it need not be a round number. */
		if (!source->plan->fixed_period)
			oprofile->counters[counter].period =
				periods_draw_near(&random, event->period);
	}
	finding_add(findings_of(source), FINDING_FIXED_PERIOD, SEVERITY_WARNING,
		    "Compare two recordings, or use --source perf where the kernel has it.",
		    "The OProfile driver keeps one period and hides its counters, so work in step "
		    "with that period, or interrupts that are always late, can move shares "
		    "unnoticed.");
	return 0;
}

static int prove_interrupt(struct oprofile *oprofile, struct err *err)
{
	struct source *source = oprofile->source;
	char cpus[48], evidence[160];
	struct cpuset silent;

	if (driver_probe(&oprofile->driver, source->machine, &source->target->cpus, &silent, err))
		return -1;
	cpuset_format(&silent, cpus, sizeof(cpus));
	TEXT_FORMAT(evidence,
		    "The OProfile driver gets no interrupt from the busy cycle counter of CPU %s",
		    cpus);
	return *cpus ? plan_clock(source, FINDING_NO_INTERRUPT, SEVERITY_WARNING, evidence,
				  "Check the PMU's interrupt in the board file or device tree, or "
				  "load "
				  "the driver with timer=1.",
				  err)
		     : 0;
}

/*
 * Busy time is counted in ticks, which go missing along with the samples. But a device that
 * scales its clock also turns CPUs off, which is not idle time either, so there the ticks must do.
 */
static void read_busy_time(struct oprofile *oprofile)
{
	u64 now = sys_now();
	struct cpu_ticks ticks;
	struct lines lines;

	lines_open(&lines, "/proc/stat");
	while (proc_next_cpu(&lines, &ticks) && ticks.cpu < oprofile->cpus) {
		struct oprofile_cpu *cpu = &oprofile->each[ticks.cpu];
		struct cpu_totals *totals = &cpu->now;

		totals->ticked_ns = ticks.busy_ns;
		totals->unidle_ns = oprofile->driver.scales_clock
					    ? ticks.task_ns
					    : now - ticks.idle_ns - ticks.stolen_ns;
		if (!cpu->at_start.ticked_ns)
			cpu->at_start = *totals;
	}
	lines_close(&lines);
}

/* With no counter to read, the cycles that were due come from the time that the CPUs were busy. */
static void oprofile_judge(struct source *source)
{
	const struct oprofile *oprofile = source->state;
	struct cpuset online;

	cpuset_online(&online);
	if (memcmp(&online, &oprofile->online_at_segment, sizeof(online)) != 0)
		return;
	for (u32 i = 0; i < OPROFILE_COUNTERS; i++) {
		u64 period = oprofile->counters[i].period, due = 0;
		u64 came = oprofile->lost_elsewhere - oprofile->lost_before_segment;

		if (!period || !source->plan->events[oprofile->event_of[i]].event.is_cycles)
			continue;
		for (u32 cpu = 0; cpu < oprofile->cpus; cpu++) {
			const struct cpu_totals *now = &oprofile->each[cpu].now;
			const struct cpu_totals *then = &oprofile->each[cpu].at_segment;
			i64 busy_ns = (i64)(now->unidle_ns - then->unidle_ns);
			u64 here = (u64)MAX(busy_ns, 0) / MICROSECOND * oprofile->driver.least_mhz /
				   period;

			if (!cpuset_has(&source->target->cpus, cpu))
				continue;
			/* Some cores count while they idle, which must not make up for a busy one. */
			came += MIN(here,
				    now->samples[i] - then->samples[i] + now->lost - then->lost);
			due += here;
		}
		if (due >= MIN_DUE_SAMPLES && shortfall_matters(came, due, TICK_PRECISION))
			finding_set(
				findings_of(source), FINDING_RATE_MISMATCH, SEVERITY_WARNING,
				"In a virtual machine, record while the host is quiet.",
				"The OProfile driver gave %llu samples where at least %llu were "
				"due, so the shares may be off.",
				came, due);
	}
}

static void oprofile_begin_segment(struct source *source)
{
	struct oprofile *oprofile = source->state;

	for (u32 cpu = 0; cpu < oprofile->cpus; cpu++)
		oprofile->each[cpu].at_segment = oprofile->each[cpu].now;
	oprofile->lost_before_segment = oprofile->lost_elsewhere;
	cpuset_online(&oprofile->online_at_segment);
}

static void oprofile_close(struct source *source)
{
	struct oprofile *oprofile = source->state;

	driver_stop(&oprofile->driver);
	oprofile_tasks_close(&oprofile->tasks);
	sys_free(oprofile);
	source->state = NULL;
}

/* A driver that was loaded for the PMU has no timer, so a clock must come from another source. */
static int hand_over(struct source *source, struct err *err)
{
	const struct source_kind *best = NULL;
	struct findings *findings = findings_of(source);
	bool asked_for = !finding_of(findings, FINDING_NO_INTERRUPT) &&
			 !finding_of(findings, FINDING_PMU_BUSY) &&
			 !finding_of(findings, FINDING_COUNTER_STALLED);

	registry_each(sources, each)
		if (*each != &oprofile_source && (!best || (*each)->rank < best->rank) &&
		    !(*each)->usable(source->machine, source->target, err))
			best = *each;
	if (!best || (asked_for && source->plan->strict))
		return err_set(err,
			       "the OProfile driver has no timer while it serves the PMU; load it "
			       "with timer=1, or use -e cycles");
	if (asked_for)
		finding_add(
			findings, FINDING_EVENT_UNSUPPORTED, SEVERITY_NOTE,
			"For its own timer, load it with timer=1.",
			"The OProfile driver serves the PMU, so the %s source samples the clock.",
			best->name);
	source->kind = best;
	return best->open(source, err);
}

/* Returns 1 when the plan is one for another source. */
static int prepare(struct oprofile *oprofile, struct err *err)
{
	const struct plan *plan = oprofile->source->plan;

	if (driver_find(&oprofile->driver, err))
		return -1;
	if (oprofile->driver.timer_mode)
		return plan_timer(oprofile, err);
	for (u32 i = 0; i < plan->event_count; i++)
		if (plan->events[i].event.is_clock && plan->event_count > 1)
			return err_set(err,
				       "the OProfile driver cannot sample a clock beside other "
				       "events; give one or the other");
	if (!plan->events[0].event.is_clock && prove_interrupt(oprofile, err))
		return -1;
	return plan->events[0].event.is_clock ? 1 : plan_counters(oprofile, err);
}

static int oprofile_open(struct source *source, struct err *err)
{
	static const struct oprofile_counter none[OPROFILE_COUNTERS];
	struct oprofile *oprofile;
	u32 cpus = 0;
	int rc;

	cpuset_each(&source->target->cpus, cpu)
		cpus = cpu + 1;
	oprofile = source->state =
		sys_alloc(sizeof(*oprofile) + cpus * sizeof(struct oprofile_cpu));
	if (!oprofile)
		return err_memory(err);
	oprofile->source = source;
	oprofile->cpus = cpus;
	oprofile->driver.buffer_fd = -1;
	oprofile->stacks = sink_wants_stacks(source->sink);
	rc = prepare(oprofile, err);
	if (!rc && !(rc = oprofile_tasks_open(&oprofile->tasks, source, err)))
		rc = driver_start(&oprofile->driver,
				  oprofile->driver.timer_mode ? none : oprofile->counters,
				  oprofile->stacks ? OPROFILE_MAX_FRAMES : 0, err);
	if (rc) {
		oprofile_close(source);
		return rc < 0 ? rc : hand_over(source, err);
	}
	/* The driver gives no times, so a sample gets that of its reading. */
	sink_time_grain(source->sink, MOVE_GAP_NS + READ_GAP_NS);
	read_busy_time(oprofile);
	oprofile_begin_segment(source);
	source->wake_ns = oprofile->started_ns = oprofile->read_ns = sys_now();
	return 0;
}

static void take_sample(void *user, const struct oprofile_sample *sample)
{
	struct oprofile *oprofile = user;
	struct source *source = oprofile->source;
	const struct planned_event *planned;
	u32 counter = driver_counter_of(&oprofile->driver, sample->counter), event;

	if (counter >= OPROFILE_COUNTERS || !oprofile->counters[counter].period ||
	    !cpuset_has(&source->target->cpus, sample->cpu))
		return;
	oprofile->each[sample->cpu].now.samples[counter]++;
	planned = &source->plan->events[oprofile->event_of[counter]];
	if (sample->in_kernel ? planned->event.exclude_kernel : planned->event.exclude_user)
		return;
	event = source_event_id(source, planned);
	if (event == NONE)
		sink_lost(source->sink, sample->cpu, 1);
	else
		oprofile_tasks_sample(&oprofile->tasks, sample, event,
				      oprofile->counters[counter].period, oprofile->read_ns);
}

static void count_lost(struct sink *sink, u32 cpu, u64 *so_far, u64 now)
{
	if (now > *so_far)
		sink_lost(sink, cpu, now - *so_far);
	*so_far = now;
}

static void read_buffer(struct oprofile *oprofile)
{
	struct oprofile_driver *driver = &oprofile->driver;
	struct sink *sink = oprofile->source->sink;
	long bytes = driver_read(driver);
	u64 lost = driver_statistic(NONE, "event_lost_overflow") / 2; /* it counts words */

	oprofile->read_ns = sys_now();
	tasks_set_time(sink_tasks(sink), oprofile->read_ns);
	if (bytes > 0)
		sink_lost(sink, NONE,
			  oprofile_decode(
				  cursor_over(driver->buffer, (size_t)bytes, HOST_IS_BIG_ENDIAN),
				  driver->word_bytes, take_sample, oprofile));
	/* With stacks these also count bad callers, and the decoder sees the samples among them. */
	if (!oprofile->stacks)
		lost += driver_statistic(NONE, "sample_lost_no_mm") +
			driver_statistic(NONE, "sample_lost_no_mapping");
	count_lost(sink, NONE, &oprofile->lost_elsewhere, lost);
	cpuset_each(&oprofile->source->target->cpus, cpu)
		count_lost(sink, cpu, &oprofile->each[cpu].now.lost,
			   driver_statistic(cpu, "sample_lost_overflow"));
	oprofile_tasks_prune(&oprofile->tasks);
}

static void oprofile_drain(struct source *source, bool all)
{
	struct oprofile *oprofile = source->state;
	bool follows = !source->target->system && source->target->follow;
	u64 gap = follows ? WATCH_GAP_NS : READ_GAP_NS, settled = sys_now() + SETTLE_NS;

	/* The wait for the last samples is no part of the recording. */
	if (source->is_ending) {
		driver_pause();
		read_busy_time(oprofile);
	}
	oprofile_tasks_watch(&oprofile->tasks);
	for (u64 now; all && (now = sys_now()) < settled; oprofile_tasks_watch(&oprofile->tasks))
		sys_sleep(MIN(gap, settled - now));
	if (all && !source->is_ending)
		read_busy_time(oprofile);
	if (all || sys_now() >= oprofile->read_ns + READ_GAP_NS)
		read_buffer(oprofile);
	source->wake_ns = sys_now() + gap;
}

static bool oprofile_read(struct source *source, u32 index, u32 cpu, struct event_totals *totals)
{
	const struct oprofile *oprofile = source->state;
	const struct event *event = &source->plan->events[index].event;

	for (u32 i = 0; cpu < oprofile->cpus && i < OPROFILE_COUNTERS; i++) {
		const struct cpu_totals *here = &oprofile->each[cpu].now;

		if (!oprofile->counters[i].period || oprofile->event_of[i] != index)
			continue;
		/* The driver samples every task, so these are the whole CPU's. */
		totals->watched_ns = oprofile->read_ns - oprofile->started_ns;
		totals->counter_ns = totals->busy_ns =
			here->ticked_ns - oprofile->each[cpu].at_start.ticked_ns;
		totals->period = oprofile->counters[i].period;
		totals->weight = (here->samples[i] + here->lost) * totals->period;
		/* It shows no counter; but a busy CPU counts cycles at 100 MHz or more. */
		totals->counter = event->is_cycles && !event->exclude_kernel && !event->exclude_user
					  ? totals->busy_ns / 10
					  : totals->weight;
		return true;
	}
	return false;
}

static const struct source_kind oprofile_source = {
	.name = "oprofile",
	.rank = 100,
	.default_event = "cycles",
	.usable = oprofile_usable,
	.admit = oprofile_admit,
	.open = oprofile_open,
	.drain = oprofile_drain,
	.read = oprofile_read,
	.judge = oprofile_judge,
	.begin_segment = oprofile_begin_segment,
	.close = oprofile_close,
};
REGISTER(sources, oprofile_source);
