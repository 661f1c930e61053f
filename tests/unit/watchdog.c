/* The watchdog, on a simulated CPU whose PMU and clock the tests control. */

#include "core/base/text.h"
#include "core/event/probe.h"
#include "core/health/health.h"
#include "core/source/harm.h"
#include "core/sys/clock.h"
#include "tests/support/check.h"

#define PERIOD 1000000ULL

enum pmu_state { HEALTHY, SILENT, TRICKLING, STALLED, HELD };

static struct {
	u64 now, mhz;
	enum pmu_state state;
	enum fault fresh_event; /* what the probe finds */
	u32 probes;
	u64 until_sample;
	struct event_totals totals;
} cpu;

static struct segment segment;
static struct plan plan;
static struct target target;
static struct source simulated = { .plan = &plan, .target = &target };
static struct err err;

u64 __wrap_sys_clock(clockid_t clock)
{
	(void)clock;
	return cpu.now;
}

static void probe(const struct machine *machine, const struct event *event,
		  const struct cpuset *cpus, struct diagnosis *diagnosis)
{
	(void)machine;
	*diagnosis = (struct diagnosis){ cpu.fresh_event, .cpus = *cpus };
	TEXT_COPY(diagnosis->event, event->name);
	cpu.probes++;
}

static bool read_cpu(struct source *source, u32 event, u32 number, struct event_totals *totals)
{
	(void)source, (void)event, (void)number;
	*totals = cpu.totals;
	totals->due = totals->counter;
	return true;
}

static void do_nothing(struct source *source)
{
	(void)source;
}

static void reopen(void)
{
	cpu.totals = (struct event_totals){ .period = PERIOD };
	cpu.until_sample = PERIOD;
}

static struct watchdog *start(const char *event, bool system)
{
	static const struct source_kind kind = {
		.probe = probe, .read = read_cpu, .judge = do_nothing, .begin_segment = do_nothing
	};
	static struct machine machine;

	simulated.kind = &kind;
	simulated.machine = &machine;
	sink_free(simulated.sink);
	segment_free(&segment);
	memset(&segment, 0, sizeof(segment));
	simulated.sink = sink_new(&segment, UNWIND_NONE, false, &err);
	memset(&cpu, 0, sizeof(cpu));
	cpu.now = 100 * SECOND;
	cpu.mhz = 1000;
	reopen();
	target = (struct target){ .system = system };
	cpuset_add(&target.cpus, 0);
	plan = (struct plan){ .event_count = 1, .events[0].rate_hz = 1000 };
	CHECK_EQ(event_parse(&plan.events[0].event, &machine, event, &err), 0);
	plan.events[0].event.period = PERIOD;
	return watchdog_new(&simulated);
}

static void pass(u64 ms, u64 busy_percent)
{
	struct event_totals *totals = &cpu.totals;
	u64 ran = ms * MILLISECOND * busy_percent / 100, events = ran * cpu.mhz / 1000;

	cpu.now += ms * MILLISECOND;
	totals->watched_ns += target.system ? ms * MILLISECOND : ran;
	totals->busy_ns += ran;
	totals->quiet_ns += ran;
	if (cpu.state == HELD)
		return;
	totals->counter_ns += target.system ? ms * MILLISECOND : ran;
	if (cpu.state == STALLED)
		return;
	totals->counter += events;
	for (; events >= cpu.until_sample; cpu.until_sample = PERIOD) {
		events -= cpu.until_sample;
		if (cpu.state == SILENT || (cpu.state == TRICKLING && test_random() % 1000))
			continue;
		totals->weight += PERIOD;
		totals->quiet_ns = 0;
		segment.profile.samples++;
	}
	cpu.until_sample -= events;
}

static enum watch_step second(struct watchdog *watchdog, u64 busy_percent)
{
	enum watch_step step;

	pass(1000, busy_percent);
	step = watchdog_check(watchdog, &err);
	if (step == WATCH_RESTART)
		reopen();
	return step;
}

static const struct finding *found(enum finding_code code)
{
	return finding_of(&segment.profile.findings, code);
}

TEST(no_alarm_whatever_the_load_and_the_clock_speed)
{
	for (int run = 0; run < 100; run++) {
		struct watchdog *watchdog = start(run & 2 ? "cycles" : "cycles:u", run & 1);

		pass(1000, 100);
		for (int i = 0; i < 60; i++) {
			cpu.mhz = 100ULL << test_random() % 5;
			CHECK_EQ(second(watchdog, test_random() % 101 >> test_random() % 8),
				 WATCH_CONTINUE);
		}
		watchdog_judge(watchdog);
		CHECK_STR(findings_verdict(&segment.profile.findings), "good");
		CHECK_EQ(cpu.probes, 0);
		watchdog_free(watchdog);
	}
}

TEST(a_death_at_any_moment_is_noticed_within_two_seconds)
{
	static const struct {
		enum pmu_state state;
		enum fault fault;
		enum finding_code code;
	} deaths[] = {
		{ SILENT, FAULT_SILENT_INTERRUPT, FINDING_NO_INTERRUPT },
		{ TRICKLING, FAULT_NONE, FINDING_NO_INTERRUPT },
		{ STALLED, FAULT_STALLED, FINDING_COUNTER_STALLED },
		{ HELD, FAULT_BUSY, FINDING_PMU_BUSY },
	};

	for (u32 run = 0; run < 200; run++) {
		struct watchdog *watchdog = start("cycles", run & 4);
		u64 alive_ms = test_random() % 1000;

		for (int i = 0; i < 5; i++)
			CHECK_EQ(second(watchdog, 100), WATCH_CONTINUE);
		pass(alive_ms, 100);
		cpu.state = deaths[run % 4].state;
		cpu.fresh_event = deaths[run % 4].fault;
		pass(1000 - alive_ms, 100);
		if (watchdog_check(watchdog, &err) != WATCH_RESTART)
			CHECK_EQ(second(watchdog, 100), WATCH_RESTART);
		CHECK(found(deaths[run % 4].code));
		CHECK_CONTAINS(found(deaths[run % 4].code)->message, "on CPU 0");
		CHECK_EQ(plan.events[0].event.is_clock, cpu.fresh_event != FAULT_NONE);
		CHECK_STR(findings_verdict(&segment.profile.findings), "degraded");
		watchdog_free(watchdog);
	}
}

TEST(a_reopened_event_that_fails_again_gives_way_to_the_clock)
{
	struct watchdog *watchdog = start("cycles", false);

	for (int i = 0; i < 5; i++)
		second(watchdog, 100);
	cpu.state = STALLED;
	CHECK_EQ(second(watchdog, 100), WATCH_RESTART);
	CHECK_STR(plan.events[0].event.name, "cycles");
	CHECK_CONTAINS(found(FINDING_COUNTER_STALLED)->message,
		       "between 4 s and 7 s; it was reopened");
	CHECK_EQ(second(watchdog, 100), WATCH_RESTART);
	CHECK_STR(plan.events[0].event.name, "cpu-clock");
	CHECK_EQ(plan.events[0].event.period, MILLISECOND);
	watchdog_free(watchdog);
}

TEST(where_no_clock_can_or_may_stand_in_the_run_ends_unreliable)
{
	for (int strict = 0; strict < 2; strict++) {
		struct watchdog *watchdog = start(strict ? "cycles" : "cache-misses", false);

		plan.strict = strict;
		cpu.state = SILENT;
		cpu.fresh_event = FAULT_SILENT_INTERRUPT;
		CHECK_EQ(second(watchdog, 100), WATCH_GIVE_UP);
		CHECK_CONTAINS(err.text, "no-interrupt: ");
		CHECK_CONTAINS(err.text, strict ? "--strict" : "no clock can stand in");
		CHECK_STR(findings_verdict(&segment.profile.findings), "unreliable");
		watchdog_free(watchdog);
	}
}

TEST(a_rare_event_is_no_fault_and_is_seldom_probed)
{
	struct watchdog *watchdog = start("cache-misses", false);

	cpu.mhz = 0;
	for (int i = 0; i < 600; i++)
		CHECK_EQ(second(watchdog, 100), WATCH_CONTINUE);
	CHECK(cpu.probes > 0 && cpu.probes < 25);
	CHECK_EQ(segment.profile.findings.list.len, 1);
	CHECK(found(FINDING_FEW_SAMPLES));
	watchdog_free(watchdog);
}

TEST(an_idle_target_is_named_until_it_works)
{
	struct watchdog *watchdog = start("cycles", false);
	u32 changes;

	CHECK_EQ(second(watchdog, 0), WATCH_CONTINUE);
	CHECK(found(FINDING_IDLE_TARGET));
	changes = segment.profile.findings.changes;
	CHECK_EQ(second(watchdog, 0), WATCH_CONTINUE);
	CHECK_EQ(segment.profile.findings.changes,
		 changes); /* or an idle device would wear its flash */
	CHECK_EQ(second(watchdog, 100), WATCH_CONTINUE);
	CHECK_EQ(segment.profile.findings.list.len, 0);
	watchdog_free(watchdog);
}

TEST(a_death_after_the_last_check_is_still_reported)
{
	for (u32 run = 0; run < 300; run++) {
		struct watchdog *watchdog = start("cycles", run & 4);
		static const enum fault faults[] = { [SILENT] = FAULT_SILENT_INTERRUPT,
						     [STALLED] = FAULT_STALLED,
						     [HELD] = FAULT_BUSY };
		bool lasts = run & 1; /* else a fresh event works */

		for (u64 seconds = test_random() % 4; seconds; seconds--)
			second(watchdog, 100);
		pass(300, 100);
		cpu.state = (enum pmu_state[]){ SILENT, STALLED, HELD }[run % 3];
		cpu.fresh_event = lasts ? faults[cpu.state] : FAULT_NONE;
		pass((lasts && cpu.state != HELD ? 20 : 120) + test_random() % 400, 100);
		watchdog_judge(watchdog);
		CHECK_STR(findings_verdict(&segment.profile.findings), "degraded");
		CHECK_EQ(health_enforce(&simulated, &err), 0);
		plan.strict = true;
		CHECK_EQ(health_enforce(&simulated, &err), -1);
		watchdog_free(watchdog);
	}
}

TEST(a_gap_that_heals_is_a_warning_once_it_is_wider_than_the_margin)
{
	for (u32 run = 0; run < 200; run++) {
		struct watchdog *watchdog = start("cycles", false);
		u64 gap_ms = run & 1 ? test_random() % 50 : 120 + test_random() % 500;

		for (int i = 0; i < 9; i++)
			second(watchdog, 100);
		pass(300, 100);
		cpu.state = SILENT;
		pass(gap_ms, 100);
		cpu.state = HEALTHY;
		pass(700 - gap_ms, 100);
		watchdog_judge(watchdog);
		CHECK_STR(findings_verdict(&segment.profile.findings),
			  run & 1 ? "good" : "degraded");
		watchdog_free(watchdog);
	}
}

TEST(a_counter_that_was_held_for_a_while_is_a_warning)
{
	struct watchdog *watchdog = start("cycles", false);

	pass(300, 100);
	cpu.state = HELD;
	pass(400, 100);
	cpu.state = HEALTHY;
	pass(300, 100);
	watchdog_judge(watchdog);
	CHECK_CONTAINS(found(FINDING_RATE_MISMATCH)->message, "600 samples where 1000");
	CHECK_CONTAINS(found(FINDING_RATE_MISMATCH)->advice, "waited for a counter");
	watchdog_free(watchdog);
}

TEST(a_counted_loss_is_a_warning_past_the_margin)
{
	CHECK_EQ(harm_of_loss(10, 1000), SEVERITY_NOTE);
	CHECK_EQ(harm_of_loss(11, 1000), SEVERITY_WARNING);
	CHECK_EQ(harm_of_loss(900, 1000000), SEVERITY_NOTE);
	CHECK_EQ(harm_of_loss(1100, 1000000), SEVERITY_WARNING);
	CHECK_EQ(harm_of_loss(501, 1000), SEVERITY_ERROR);
}

TEST(samples_that_fall_short_of_the_counter_give_both_figures)
{
	struct watchdog *watchdog = start("cycles", false);

	pass(1000, 100);
	cpu.totals.counter *= 3;
	watchdog_judge(watchdog);
	CHECK_EQ(found(FINDING_RATE_MISMATCH)->severity, SEVERITY_WARNING);
	CHECK_CONTAINS(found(FINDING_RATE_MISMATCH)->message, "1000 samples where 3000 were due");
	watchdog_free(watchdog);
}

TEST(a_silence_that_heals_before_a_check_is_a_warning_if_it_matters)
{
	for (int seconds = 6; seconds < 10000; seconds *= 1000) {
		struct watchdog *watchdog = start("cycles", false);

		for (int i = 0; i < seconds; i++)
			second(watchdog, 100);
		pass(300, 100);
		cpu.state = SILENT;
		pass(700, 100);
		CHECK_EQ(watchdog_check(watchdog, &err), WATCH_CONTINUE);
		pass(700, 100);
		cpu.state = HEALTHY;
		pass(300, 100);
		watchdog_judge(watchdog);
		CHECK_STR(findings_verdict(&segment.profile.findings),
			  seconds == 6 ? "degraded" : "good");
		if (seconds == 6)
			CHECK_CONTAINS(found(FINDING_RATE_MISMATCH)->message,
				       "6600 samples where 8000");
		watchdog_free(watchdog);
	}
}

TEST(a_failed_restart_tries_the_clock_and_then_gives_up)
{
	struct watchdog *watchdog = start("cycles", false);

	err_sys(&err, -EBUSY, "open");
	CHECK_EQ(watchdog_restart_failed(watchdog, &err), WATCH_RESTART);
	CHECK_STR(plan.events[0].event.name, "cpu-clock");
	CHECK(found(FINDING_PMU_BUSY));
	CHECK_EQ(watchdog_restart_failed(watchdog, &err), WATCH_GIVE_UP);
	watchdog_free(watchdog);
}

static void rotate(struct watchdog *watchdog)
{
	watchdog_judge(watchdog);
	segment_clear(&segment);
	watchdog_begin_segment(watchdog);
}

TEST(a_shortfall_stays_in_its_own_segment)
{
	struct watchdog *watchdog = start("cycles", false);

	pass(1000, 100);
	cpu.totals.counter *= 3;
	watchdog_judge(watchdog);
	CHECK(found(FINDING_RATE_MISMATCH));
	rotate(watchdog);
	CHECK_EQ(second(watchdog, 100), WATCH_CONTINUE);
	watchdog_judge(watchdog);
	CHECK(!found(FINDING_RATE_MISMATCH));
	watchdog_free(watchdog);
}

TEST(a_pause_does_not_take_back_a_shortfall)
{
	struct watchdog *watchdog = start("cycles", false);

	pass(1000, 100);
	cpu.totals.counter *= 3;
	watchdog_judge(watchdog);
	watchdog_free(watchdog);
	reopen();
	watchdog = watchdog_new(&simulated);
	pass(1000, 100);
	watchdog_judge(watchdog);
	CHECK(found(FINDING_RATE_MISMATCH));
	rotate(watchdog);
	watchdog_judge(watchdog);
	CHECK(!found(FINDING_RATE_MISMATCH));
	watchdog_free(watchdog);
}

TEST(a_long_healthy_past_hides_neither_a_shortfall_nor_idleness)
{
	struct watchdog *watchdog = start("cycles", false);

	for (int i = 0; i < 1000; i++)
		second(watchdog, 100);
	rotate(watchdog);
	pass(1000, 100);
	cpu.totals.counter += 2000 * PERIOD;
	watchdog_judge(watchdog);
	CHECK_CONTAINS(found(FINDING_RATE_MISMATCH)->message, "1000 samples where 3000 were due");
	rotate(watchdog);
	second(watchdog, 0);
	CHECK_CONTAINS(found(FINDING_IDLE_TARGET)->message, "0 ms in 1000 ms");
	watchdog_free(watchdog);
}

TEST(later_segments_name_the_stand_in_but_not_the_gap)
{
	struct watchdog *watchdog = start("cycles", false);

	cpu.state = STALLED;
	CHECK_EQ(second(watchdog, 100), WATCH_RESTART);
	CHECK_EQ(second(watchdog, 100), WATCH_RESTART);
	CHECK_EQ(segment.profile.findings.list.len, 2);
	CHECK_CONTAINS(segment.profile.findings.list.at[1].message, " s; sampling on cpu-clock");
	rotate(watchdog);
	CHECK_EQ(segment.profile.findings.list.len, 1);
	CHECK_CONTAINS(found(FINDING_COUNTER_STALLED)->message, "ms); sampling on cpu-clock");
	watchdog_free(watchdog);
}
