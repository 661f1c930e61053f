//kconfig: config SOURCE_PERF
//kconfig:	bool "perf: samples from the kernel's perf_event"
//kconfig:	default y
//kconfig:	help
//kconfig:	  The usual source, in Linux since 2.6.32.
#include "core/source/perf/perf.h"

#include "core/base/file.h"
#include "core/source/perf/switches.h"
#include "core/sys/clock.h"
#include "core/sys/memory.h"

#define SURVEY_NS (200 * MILLISECOND)
#define HOTPLUG_SURVEY_NS (25 * MILLISECOND)
#define KERNEL_ADVICE "Run as root, or: sysctl kernel.perf_event_paranoid=1"
#define LEAST_JUDGED_GAPS 100
#define UNWOKEN_NS (100 * MILLISECOND)
#define FIRST_TURN_NS (40 * MILLISECOND)

static int perf_usable(const struct machine *machine, const struct target *target, struct err *err)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_CPU_CLOCK,
					.disabled = 1,
					.exclude_kernel = 1 };
	int pid = target->system || !target->threads.len ? -1 : target->threads.at[0].tid;
	int fd = machine->perf.refusal;
	struct cpuset online;

	if (!fd) {
		cpuset_online(&online);
		fd = sys_perf_open(&attr, pid, pid < 0 ? (int)cpuset_next(&online, 0) : -1, -1);
		sys_close(fd);
	}
	return fd < 0 && fd != -ESRCH ? machine_explain(machine, fd, pid, err) : 0;
}

static bool perf_gives_registers(const struct machine *machine)
{
	return machine->perf.user_stack;
}

static int perf_admit(struct source *source, struct event *event, struct err *err)
{
	if (source->machine->perf.kernel_mode)
		return 0;
	if (event->exclude_user)
		return machine_explain(source->machine, -EACCES, 0, err);
	if (!event->exclude_kernel)
		finding_add(sink_findings(source->sink), FINDING_KERNEL_HIDDEN, SEVERITY_NOTE,
			    KERNEL_ADVICE, "This user may not see the kernel, so its time %s.",
			    sink_waits(source->sink) ? "has no functions" : "is left out");
	event->exclude_kernel = true;
	return 0;
}

u32 perf_rate_limit_hz(void)
{
	i64 limit = 0;

	file_read_number(&limit, "/proc/sys/kernel/perf_event_max_sample_rate");
	return (u32)MAX(limit, 0);
}

static void perf_close(struct source *source)
{
	struct perf_source *perf = source->state;

	perf_close_events(perf, NONE);
	perf_close_rings(perf);
	if (ENABLED(FEATURE_OLD_PERF_CLOCK))
		perf_clock_close(&perf->clock);
	table_free(&perf->descriptors);
	table_free(&perf->young);
	sys_free(perf->spare);
	sys_free(perf);
	source->state = NULL;
}

/* The kernel reports only what changes, so what is there already comes from /proc. */
static void learn_running_tasks(const struct source *source)
{
	i32 last = 0;

	if (source->target->system) {
		tasks_scan(sink_tasks(source->sink), -1);
		return;
	}
	vec_each(&source->target->threads, thread) {
		if (thread->pid != last)
			tasks_scan(sink_tasks(source->sink), thread->pid);
		last = thread->pid;
	}
}

static void begin_turns(struct perf_source *perf)
{
	perf->opened_ns = perf->turn_started_ns = perf->briefs_since_ns = sys_now();
	perf->turn_ends_ns = perf->opened_ns + FIRST_TURN_NS;
	perf->surveyed_at_ns = perf->opened_ns;
	perf->source->wake_ns = perf->turn_ends_ns;
}

static int open_clock(struct perf_source *perf, struct err *err)
{
	int rc = !ENABLED(FEATURE_OLD_PERF_CLOCK) || perf->source->machine->perf.clockid
			 ? 0
			 : perf_clock_open(&perf->clock);

	perf->record_ns = sys_now();
	tasks_set_time(sink_tasks(perf->source->sink), perf->record_ns);
	return rc < 0 ? err_sys(err, rc, "read perf_event's clock") : 0;
}

static int perf_open(struct source *source, struct err *err)
{
	struct perf_source *perf = sys_alloc(sizeof(*perf));

	if (!perf)
		return err_memory(err);
	source->state = perf;
	perf->source = source;
	random_seed(&perf->random);
	perf->spare = sys_realloc(NULL, PERF_MAX_RECORD_BYTES);
	if ((!perf->spare && err_memory(err)) || open_clock(perf, err) ||
	    perf_plan_streams(perf, err) || perf_open_rings(perf, err) ||
	    perf_open_events(perf, false, err)) {
		perf_close(source);
		return -1;
	}
	learn_running_tasks(source);
	if (ENABLED(WAITS) && sink_waits(source->sink))
		switches_begin(perf);
	begin_turns(perf);
	return 0;
}

static void perf_drain(struct source *source, bool all)
{
	struct perf_source *perf = source->state;
	u64 now = sys_now(), survey_ns = perf->expects_hotplug ? HOTPLUG_SURVEY_NS : SURVEY_NS;

	perf->counters_are_fresh = false;
	perf_drain_rings(perf);
	if (ENABLED(FEATURE_STACK_FIT))
		perf_fit_copy(perf, now);
	if (ENABLED(FEATURE_RARE_EVENTS))
		perf_follow_rarity(perf, now);
	if (all || now >= perf->surveyed_at_ns + survey_ns) {
		perf_survey_cpus(perf);
		perf_follow_rates(perf);
	}
	perf_count_losses(perf, all);
	perf_settle_lives(perf);
	if (perf->counters_are_fresh)
		perf_write_off_shortfalls(perf);
	perf_report_hiding(perf, all);
	if (now >= perf->turn_ends_ns)
		perf_take_turn(perf);
	source->wake_ns = perf->turn_ends_ns;
	/* Up to Linux 3.1 a full ring wakes nobody who polls its owner. */
	if (!source->machine->perf.callchain_filter)
		source->wake_ns = MIN(source->wake_ns, now + UNWOKEN_NS);
	/* It is work that brings CPUs online, so an idle device may sleep on. */
	if (perf->expects_hotplug && !perf->is_idle)
		source->wake_ns = MIN(source->wake_ns, perf->surveyed_at_ns + survey_ns);
}

static int perf_restart(struct source *source, struct err *err)
{
	struct perf_source *perf = source->state;

	perf_close_events(perf, NONE);
	if (perf_plan_streams(perf, err) || perf_open_events(perf, true, err)) {
		perf_close_events(perf, NONE);
		return -1;
	}
	tasks_distrust(sink_tasks(source->sink)); /* nothing was reported in between */
	begin_turns(perf);
	return 0;
}

static bool perf_read(struct source *source, u32 index, u32 cpu, struct event_totals *totals)
{
	struct perf_source *perf = source->state;
	const struct event *event = &perf->streams[index].planned.event;
	bool watched = false;
	u64 excused = 0;

	perf_read_counters(perf);
	totals->period = event->period;
	totals->inherited_period = perf->streams[index].inherited_period;
	vec_each(&perf->posts, post) {
		const struct yield *yield = &post->yields[index];

		/* Rings that belong to threads all count as the first CPU's. */
		if (cpu != (post->cpu < 0 ? cpuset_next(&source->target->cpus, 0) : (u32)post->cpu))
			continue;
		watched |= post->watched;
		totals->counter += yield->counter;
		totals->counter_ns += yield->counter_ns;
		totals->weight += yield->weight;
		totals->watched_ns += post->target_ns;
		totals->busy_ns += source->target->system ? post->busy_ns : post->target_ns;
		totals->throttled += yield->throttled;
		totals->quiet_ns += post->busy_ns - yield->sampled_at_busy_ns;
		excused += yield->excused;
	}
	/* An idle CPU may sleep through its timer, and a clock runs on in a mode that is left out. */
	if (event->is_clock)
		totals->due = event->exclude_user || event->exclude_kernel ? 0 : totals->busy_ns;
	else if (!perf->streams[index].kernel_rate)
		totals->due = totals->counter;
	totals->due -= MIN(excused, totals->due);
	return watched;
}

static u64 counted_ns(struct perf_source *perf)
{
	u64 ns = 0;

	perf_read_counters(perf);
	vec_each(&perf->posts, post)
		ns += post->target_ns;
	return ns;
}

/* The shares are right as parts of the user code's time, but that may be the smaller part. */
static void judge_kernel_time(struct perf_source *perf)
{
	struct findings *findings = sink_findings(perf->source->sink);
	u64 ran_ns = counted_ns(perf) - perf->counted_before_segment_ns;
	u64 busy_ns = perf_segment_busy_ns(perf), seen_ns = MIN(busy_ns, ran_ns);

	if (finding_of(findings, FINDING_KERNEL_HIDDEN) &&
	    ran_ns >= LEAST_JUDGED_GAPS * perf_mean_gap_ns(perf))
		finding_set(findings, FINDING_KERNEL_HIDDEN,
			    seen_ns < ran_ns / 2 ? SEVERITY_WARNING : SEVERITY_NOTE, KERNEL_ADVICE,
			    "This user may not see the kernel, so about %llu%% of the target's "
			    "time is left out.",
			    100 - seen_ns * 100 / ran_ns);
}

static void perf_judge(struct source *source)
{
	perf_judge_lives(source->state);
	if (!source->machine->perf.kernel_mode && !sink_waits(source->sink))
		judge_kernel_time(source->state);
}

static void perf_slow_down(struct source *source, u32 times, u32 over)
{
	struct perf_source *perf = source->state;

	/* A thread keeps the period that it inherits, so that stays short and samples are thinned. */
	if (source->target->follow && !source->target->system)
		perf->thinning = MAX(perf_thinning(perf) * times / over, WHOLE_RATE);
	for (u32 i = 0; i < source->plan->event_count; i++) {
		if (!perf->streams[i].redraws)
			continue;
		planned_slow_down(&source->plan->events[i], times, over);
		planned_slow_down(&perf->streams[i].planned, times, over);
		perf_draw_periods(perf, &perf->streams[i]);
	}
	source->wake_ns = perf->turn_ends_ns = sys_now();
}

static void perf_begin_segment(struct source *source)
{
	struct perf_source *perf = source->state;

	perf->unseen_ns = perf->unwatched_ns = 0;
	perf->busy_before_segment_ns = perf_busy_ns(perf);
	perf->counted_before_segment_ns = counted_ns(perf);
	perf->hotplugged = (struct cpuset){ 0 };
	perf->has_blind_cpu = false; /* the next survey finds it again */
	perf_report_hiding_again(perf);
}

static const struct source_kind perf_kind = {
	.name = "perf",
	.rank = 0,
	.default_event = "cycles",
	.reports_exits = true,
	.follows_waits = true,
	.counts_coverage = true,
	.gives_registers = ENABLED(SOURCE_POLL) ? perf_gives_registers : NULL,
	.usable = perf_usable,
	.admit = perf_admit,
	.probe = probe_event,
	.rate_limit_hz = perf_rate_limit_hz,
	.open = perf_open,
	.drain = perf_drain,
	.slow_down = ENABLED(FEATURE_CPU_BUDGET) ? perf_slow_down : NULL,
	.restart = perf_restart,
	.read = perf_read,
	.judge = perf_judge,
	.begin_segment = perf_begin_segment,
	.close = perf_close,
};
REGISTER(sources, perf_kind);
