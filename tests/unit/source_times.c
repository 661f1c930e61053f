/* Each live source dates its samples on the monotonic clock, and gives them in order. */

#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/health/health.h"
#include "core/source/perf/clock.h"
#include "core/sys/clock.h"
#include "tests/support/check.h"
#include "tests/support/old_perf.h"

#define WORKERS 2
#define BURSTS 4
#define BURST_NS (15 * MILLISECOND)
#define REST_NS (60 * MILLISECOND)
#define SLACK_NS (2 * MILLISECOND)

static struct worker {
	volatile u64 began_ns[BURSTS], ended_ns[BURSTS];
	volatile bool may_begin;
	pid_t pid;
} * workers;

static int version = 60100;
static u64 suspended_ns, latest_ns;
static u32 in_bursts, outside;

int __real_sys_perf_open(struct perf_event_attr *attr, int pid, int cpu, int group);
u64 __real_sys_clock(clockid_t clock);

int __wrap_sys_perf_open(struct perf_event_attr *attr, int pid, int cpu, int group)
{
	struct perf_event_attr real = old_perf_imitation(version, attr, cpu);
	int refusal = old_perf_refusal(version, attr, pid, cpu);

	return refusal ? refusal : __real_sys_perf_open(&real, pid, cpu, group);
}

u64 __wrap_sys_clock(clockid_t clock)
{
	return __real_sys_clock(clock) - (clock == CLOCK_MONOTONIC ? suspended_ns : 0);
}

void __wrap_sink_sample(struct sink *sink, const struct sample *sample)
{
	const struct worker *worker = &workers[sample->pid == workers[1].pid];
	bool inside = false;

	(void)sink;
	CHECK(sample->time_ns >= latest_ns);
	CHECK(sample->time_ns <= sys_now());
	latest_ns = sample->time_ns;
	for (int i = 0; i < BURSTS; i++)
		inside |=
			worker->began_ns[i] && sample->time_ns + SLACK_NS > worker->began_ns[i] &&
			(!worker->ended_ns[i] || sample->time_ns < worker->ended_ns[i] + SLACK_NS);
	in_bursts += inside;
	outside += !inside;
}

static _Noreturn void work(struct worker *worker)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (int i = 0; i < BURSTS; i++) {
		u64 end = sys_clock(CLOCK_THREAD_CPUTIME_ID) + BURST_NS;

		do
			sys_sleep(REST_NS);
		while (!worker->may_begin);
		worker->began_ns[i] = sys_now();
		while (sys_clock(CLOCK_THREAD_CPUTIME_ID) < end)
			for (volatile int spin = 0; spin < 20000; spin++)
				continue;
		worker->ended_ns[i] = sys_now();
	}
	for (;;)
		pause();
}

static void start_workers(struct target_thread *threads)
{
	workers = mmap(NULL, WORKERS * sizeof(*workers), PROT_READ | PROT_WRITE,
		       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	CHECK(workers != MAP_FAILED);
	for (int i = 0; i < WORKERS; i++) {
		pid_t pid = fork();

		CHECK(pid >= 0);
		if (!pid)
			work(&workers[i]);
		workers[i].pid = pid;
		threads[i] = (struct target_thread){ pid, pid };
	}
}

static void sample_workers(struct source *source)
{
	workers[0].may_begin = workers[1].may_begin = true;
	while (!workers[0].ended_ns[BURSTS - 1] || !workers[1].ended_ns[BURSTS - 1]) {
		u64 now = sys_now();

		if (source->wake_ns > now)
			sys_sleep(source->wake_ns - now);
		source->kind->drain(source, false);
	}
	source->kind->drain(source, true);
}

/* Under qemu-user there is neither perf_event nor ptrace. */
static bool has_perf_event(struct machine *machine)
{
	machine_detect(machine);
	if (machine->perf.refusal)
		puts("skipped: no perf_event here");
	return !machine->perf.refusal;
}

/* NULL where there is no perf_event. */
static struct source *open_source(const char *name, int kernel_version, bool fixed_period)
{
	static struct machine machine;
	static struct segment segment;
	static struct plan plan;
	static struct target_thread threads[WORKERS];
	static struct target target = { .threads = { threads, WORKERS, WORKERS } };
	static struct source source = { .machine = &machine, .plan = &plan, .target = &target };
	static const char *event = "cpu-clock";
	struct recording request = { .events = { &event, 1, 1 }, .fixed_period = fixed_period };
	struct err err;

	version = kernel_version;
	if (!has_perf_event(&machine))
		return NULL;
	start_workers(threads);
	cpuset_present(&target.cpus);
	source.sink = sink_new(&segment, UNWIND_NONE, false, &err);
	if (source_choose(&source, name, &err) || health_plan(&source, &request, &err) ||
	    source.kind->open(&source, &err))
		FAIL("%s", err.text);
	return &source;
}

static void close_source(struct source *source)
{
	source->kind->close(source);
	vec_free(&source->fds);
	sink_free(source->sink);
}

static void check_times(const char *name, int kernel_version)
{
	struct source *source = open_source(name, kernel_version, false);

	if (!source)
		return;
	sample_workers(source);
	close_source(source);
	/* Waking up is work too, and lies outside the bursts. */
	if (in_bursts < 8 || outside > in_bursts / 4)
		FAIL("%u samples fell in the bursts, and %u outside", in_bursts, outside);
}

TEST(perf_event)
{
	check_times("perf", 60100);
}

TEST(perf_event_without_a_choice_of_clock)
{
	check_times("perf", 31600);
}

TEST(perf_event_with_a_ring_for_each_thread)
{
	check_times("perf", 20632);
}

TEST(rings_that_wake_nobody_are_drained_before_they_can_fill)
{
	/* With a fixed period, the source soon has no other reason to wake for a second. */
	struct source *source = open_source("perf", 30000, true);

	if (!source)
		return;
	sys_sleep(600 * MILLISECOND);
	source->kind->drain(source, true);
	CHECK(source->wake_ns < sys_now() + SECOND / 8); /* a ring holds a quarter of a second */
	close_source(source);
}

TEST(polling)
{
	check_times("poll", 60100);
}

TEST(a_suspend_that_only_the_records_clock_runs_through_shifts_nothing)
{
	static struct machine machine;
	struct perf_clock clock;
	u64 times[2], stamps[2];

	version = 31600;
	if (!has_perf_event(&machine))
		return;
	CHECK_EQ(perf_clock_open(&clock), 0);
	for (int i = 0; i < 2; i++) {
		u64 asleep_ns;

		/* A pair of readings that were taken close together. */
		do {
			sys_sleep(MILLISECOND);
			times[i] = sys_now();
			stamps[i] = sys_clock(CLOCK_REALTIME);
		} while (sys_now() > times[i] + SLACK_NS / 4);
		if (i)
			break;
		asleep_ns = sys_now();
		sys_sleep(500 * MILLISECOND);
		suspended_ns = sys_now() - asleep_ns;
	}
	sys_sleep(SLACK_NS);
	perf_clock_tie(&clock);
	for (int i = 0; i < 2; i++)
		CHECK(perf_clock_monotonic(&clock, stamps[i]) - times[i] + SLACK_NS < 2 * SLACK_NS);
	perf_clock_close(&clock);
}
