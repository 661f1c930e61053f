//kconfig: config SOURCE_POLL
//kconfig:	bool "poll: sample through /proc and ptrace, without perf_event"
//kconfig:	default SET_DEFAULT
//kconfig:	help
//kconfig:	  For kernels that lack perf_event, and users who may not use it.

/* When to look, and what to say of the method. */

#include "core/base/random.h"
#include "core/base/text.h"
#include "core/source/poll/cadence.h"
#include "core/source/poll/look.h"
#include "core/source/waits/waits.h"
#include "core/sys/clock.h"
#include "core/sys/memory.h"
#include "core/sys/process.h"
#include "core/sys/ptrace.h"
#include "core/sys/signal.h"

#define OWN_SHARE 6 /* looks are spaced so that they take at most one part in this of a CPU */
/* The collector sleeps in whole milliseconds, which may end late; the last part is slept here. */
#define OWN_SLEEP (2 * MILLISECOND)
#define MAX_DRAIN (20 * MILLISECOND)
#define PROMPT (250 * MICROSECOND)
#define ALARM_GRACE (50 * MICROSECOND) /* a wait ends by itself only where no alarm comes */
#define SMOOTHING 16

struct poller {
	struct looker looker;
	struct random random;
	u64 opened_ns, looked_ns;
	u64 timer_ns;              /* the resolution of sleeps */
	u64 own_ns;                /* the CPU time of opbox, at the last look */
	u64 cost_ns;               /* of a look, on average */
	u64 looks, looks_since_ns; /* in this segment */
	struct cadence cadence;
};

static int poll_usable(const struct machine *machine, const struct target *target, struct err *err)
{
	(void)machine;
	(void)target;
	return proc_require(err);
}

static u64 smoothed(u64 mean, u64 value)
{
	return mean - mean / SMOOTHING + value / SMOOTHING;
}

static u64 next_gap(const struct plan *plan, struct poller *poller)
{
	u64 period = plan->events[0].event.period, mean = MAX(period, poller->cost_ns * OWN_SHARE);

	if (plan->max_gap_ns)
		return mean - period +
		       random_between(&poller->random, plan->min_gap_ns, plan->max_gap_ns);
	return plan->fixed_period ? mean : random_between(&poller->random, mean / 4, mean * 7 / 4);
}

static void plan_look(struct source *source)
{
	struct poller *poller = source->state;
	u64 due = poller->looker.due_ns = poller->looked_ns + next_gap(source->plan, poller);
	u64 now = sys_now();

	if (due > now)
		sys_set_alarm(due - now);
}

static void look(struct source *source)
{
	struct poller *poller = source->state;
	struct looker *looker = &poller->looker;
	u64 now = sys_now(), own = sys_clock(CLOCK_THREAD_CPUTIME_ID);
	u64 passed = now - poller->looked_ns, cost = MIN(own - poller->own_ns, passed);

	cadence_note(&poller->cadence, looker->due_ns - poller->looked_ns, passed);
	/* One long delay, as by a write to flash, says little of the next look. */
	cost = MIN(cost, looker->share_ns * 2);
	passed = MIN(passed, looker->share_ns * 4);
	poller->cost_ns = smoothed(poller->cost_ns, cost);
	if (looker->online == 1) /* no target runs while we do */
		passed -= cost;
	looker->share_ns = MAX(smoothed(looker->share_ns, passed), 10 * MICROSECOND);
	poller->looked_ns = now;
	poller->own_ns = own;
	poller->looks++;
	looker->prompt_ns = MAX(PROMPT, 2 * poller->cost_ns) + poller->timer_ns;
	/* First, while no thread is stopped. The collector has no turn for as long as looks are near. */
	if (ENABLED(WAITS) && sink_waits(source->sink))
		waits_tend(sink_waits(source->sink), now);
	looker_look(looker);
	plan_look(source);
	/* A look finds the time that a thread has used since the one before. */
	sink_time_grain(source->sink, poller->looker.due_ns - now);
}

static void report_method(const struct source *source)
{
	struct err why = { .text = "Where the kernel has perf_event, --source perf sees more." };
	struct source better = *source;

	if (!source_choose(&better, "perf", &why) && !source->machine->perf.user_stack &&
	    source->plan->prefers_stacks)
		err_set(&why,
			"This kernel's perf_event gives no user stacks; without -g it sees more.");
	finding_add(sink_findings(source->sink), FINDING_POLLED, SEVERITY_WARNING, why.text,
		    "Threads were polled, not sampled by the kernel. Kernel time is charged to the "
		    "user code that called it, and brief processes get no names. A "
		    "ptrace stop can make a system call fail with EINTR or write only a part.");
}

static bool poll_gives_registers(const struct machine *machine)
{
	(void)machine;
	return true;
}

static int poll_admit(struct source *source, struct event *event, struct err *err)
{
	report_method(source);
	return source_refuse_software_event(event, err);
}

static void poll_probe(const struct machine *machine, const struct event *event,
		       const struct cpuset *cpus, struct diagnosis *diagnosis)
{
	(void)machine;
	*diagnosis = (struct diagnosis){ FAULT_NO_PMU, .cpus = *cpus };
	TEXT_COPY(diagnosis->event, event->name);
}

static void report_refusals(const struct source *source)
{
	const struct poller *poller = source->state;

	if (poller->looker.refusals)
		finding_add(sink_findings(source->sink), FINDING_POLLED, SEVERITY_WARNING,
			    "Run as root, or start the program with opbox record. Check "
			    "kernel.yama.ptrace_scope, and that no debugger is attached.",
			    "ptrace was refused for some threads, so their use of the CPU is known "
			    "but not their functions.");
}

static void report_crowding(const struct source *source)
{
	const struct looker *looker = &((const struct poller *)source->state)->looker;

	if (looker->sampled_ns >= SECOND / 4 && looker->late_ns > looker->sampled_ns / 4)
		finding_add(
			sink_findings(source->sink), FINDING_POLLED, SEVERITY_WARNING,
			"Give opbox priority with -r 1, or record with less else running.",
			"Over a quarter of the samples found a thread that was waiting for a CPU. "
			"These favour code that makes system calls.");
}

static void poll_judge(struct source *source)
{
	const struct poller *poller = source->state;
	u64 due = (sys_now() - poller->looks_since_ns) / source->plan->events[0].event.period;
	u32 tick_hz = cadence_tick_hz(&poller->cadence);

	if (tick_hz && !finding_of(sink_findings(source->sink), FINDING_LOW_RES_TIMER))
		finding_set(sink_findings(source->sink), FINDING_LOW_RES_TIMER, SEVERITY_WARNING,
			    "Give opbox priority with -r 1, or use a kernel with "
			    "CONFIG_HIGH_RES_TIMERS.",
			    "Most looks fell on the %u Hz tick, so periodic work is misjudged.",
			    tick_hz);
	if (due >= 100 && poller->looks < due - due / 5)
		finding_add(
			sink_findings(source->sink), FINDING_RATE_MISMATCH, SEVERITY_NOTE,
			"Record for longer, name fewer targets, or give opbox priority with -r 1.",
			"Polling ran at %llu%% of the rate that was asked for: it keeps to a sixth "
			"of a CPU, and waits for its turn like any process.",
			poller->looks * 100 / due);
}

static void poll_begin_segment(struct source *source)
{
	struct poller *poller = source->state;

	poller->looks = poller->looker.refusals = 0;
	poller->looker.sampled_ns = poller->looker.late_ns = 0;
	poller->cadence = (struct cadence){ 0 };
	poller->looks_since_ns = sys_now();
}

static void poll_slow_down(struct source *source, u32 times, u32 over)
{
	struct poller *poller = source->state;

	for (u32 i = 0; i < source->plan->event_count; i++)
		planned_slow_down(&source->plan->events[i], times, over);
	poller->looker.share_ns = poller->looker.share_ns * times / over;
	poller->looks = 0;
	poller->looks_since_ns = sys_now();
}

static void release(struct source *source)
{
	struct poller *poller = source->state;

	sys_set_alarm(0);
	looker_close(&poller->looker);
	sys_free(poller);
	source->state = NULL;
}

static void poll_close(struct source *source)
{
	struct poller *poller = source->state;

	looker_settle(&poller->looker, true);
	release(source);
}

static int poll_open(struct source *source, struct err *err)
{
	const struct plan *plan = source->plan;
	struct poller *poller;
	int rc;

	for (u32 i = 0; i < plan->event_count; i++) {
		const struct event *event = &plan->events[i].event;

		if (!event->is_clock || event->exclude_user || event->exclude_kernel)
			return err_set(err, "polling measures only time, and cannot tell user code "
					    "from the kernel; use -e cpu-clock, without :u or :k");
	}
	source->state = poller = sys_alloc(sizeof(*poller));
	if (!poller)
		return err_memory(err);
	if (ENABLED(WAITS) && sink_waits(source->sink)) {
		waits_use(sink_waits(source->sink), (struct wait_means){ .clock_is_whole = true });
		waits_explain(sink_waits(source->sink), sink_findings(source->sink));
	}
	rc = looker_open(&poller->looker, source);
	if (rc < 0 || (rc = sys_signal_catch(SIGALRM)) < 0) {
		release(source);
		return err_sys(err, rc, "find the threads to poll");
	}
	report_method(source); /* another source may have handed over */
	sys_ask_for_prompt_wakeups();
	random_seed(&poller->random);
	poller->timer_ns = sys_clock_resolution();
	poller->opened_ns = poller->looked_ns = source->wake_ns = sys_now();
	poll_begin_segment(source);
	poller->own_ns = sys_clock(CLOCK_THREAD_CPUTIME_ID);
	plan_look(source);
	return 0;
}

/* Stays for as long as a look is near or a stop is awaited, but no longer than MAX_DRAIN. */
static void keep_looking(struct source *source)
{
	struct poller *poller = source->state;
	struct stopper *stopper = &poller->looker.stopper;

	for (u64 now = sys_now(), end = now + MAX_DRAIN; now < end; now = sys_now()) {
		if (now >= poller->looker.due_ns)
			look(source);
		else if (stopper->awaited || poller->looker.due_ns - now <= OWN_SLEEP)
			sys_await_child_signal(MIN(poller->looker.due_ns + ALARM_GRACE, end) - now);
		else
			break;
		stopper_collect(stopper);
	}
}

static void poll_drain(struct source *source, bool all)
{
	struct poller *poller = source->state;
	struct stopper *stopper = &poller->looker.stopper;
	struct target *target = source->target;

	sys_hold_job_signals(true); /* Ctrl-Z must not stop opbox while it holds a target */
	if (!all)
		keep_looking(source);
	if (stopper->awaited) {
		sys_await_child_signal(OWN_SLEEP);
		stopper_collect(stopper);
	}
	if (all)
		looker_settle(&poller->looker, false);
	/* The wait for stops may have taken the command's SIGCHLD, which the collector awaits. */
	if (target->command_pid && !target->command_ended && target_ended(target))
		sys_kill(sys_pid(), SIGCHLD);
	sys_hold_job_signals(false);
	report_refusals(source);
	report_crowding(source);
	source->wake_ns = stopper->awaited ? sys_now() : poller->looker.due_ns - OWN_SLEEP;
}

static bool poll_read(struct source *source, u32 event, u32 cpu, struct event_totals *totals)
{
	const struct poller *poller = source->state;
	const struct polled_cpu *seen;

	if (cpu >= poller->looker.cpus.len)
		return false;
	seen = &poller->looker.cpus.at[cpu];
	totals->watched_ns = source->target->system ? sys_now() - poller->opened_ns : seen->busy_ns;
	totals->counter = totals->counter_ns = totals->watched_ns;
	totals->busy_ns = seen->busy_ns;
	totals->weight = seen->weight;
	totals->period = source->plan->events[event].event.period;
	return true;
}

static const struct source_kind poll_source = {
	.name = "poll",
	.rank = 200,
	.default_event = "cpu-clock",
	.follows_waits = true,
	.gives_registers = poll_gives_registers,
	.usable = poll_usable,
	.admit = poll_admit,
	.probe = poll_probe,
	.open = poll_open,
	.drain = poll_drain,
	.slow_down = ENABLED(FEATURE_CPU_BUDGET) ? poll_slow_down : NULL,
	.read = poll_read,
	.judge = poll_judge,
	.begin_segment = poll_begin_segment,
	.close = poll_close,
};
REGISTER(sources, poll_source);
