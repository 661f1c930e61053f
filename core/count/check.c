//build: APPLET_COUNT APPLET_OCOUNT
/* Tells a true count from a broken counter's. A healthy run pays only for the arithmetic. */

#include "core/count/parts.h"
#include "core/sys/clock.h"
#include "core/sys/file.h"
#include "core/sys/process.h"
#include "core/sys/usage.h"

#define PROBE_ROUNDS 8
#define MAX_CYCLES_A_NANOSECOND 8
#define NEAR_A_WRAP (1U << 24)
#define SURELY_RAN_NS MILLISECOND
/* Events take turns on the counters, at worst one a tick. */
#define LONGEST_WAIT_NS(events) ((40 + (events)) * 10 * MILLISECOND)
#define HIDDEN_SLACK_NS (100 * MILLISECOND)
#define UNCOUNTED_NS_EACH (20 * MICROSECOND) /* for a fault or a switch, on a slow core */
#define HOTPLUG_SLACK_NS (200 * MILLISECOND)

/* Whether it advances whenever the target runs, whatever that does. */
static bool cannot_stand_still(const struct event *event)
{
	return !event->exclude_kernel && !event->exclude_user &&
	       (event->is_cycles ||
		(event->type == PERF_TYPE_HARDWARE && event->config == PERF_COUNT_HW_INSTRUCTIONS));
}

static bool is_too_fast(const struct probe_count *count)
{
	return count->value / MAX_CYCLES_A_NANOSECOND > count->running_ns;
}

/* A counter that reads as junk looks to the kernel as if it had wrapped, again and again. */
static bool looks_wrong(const struct probe_count *count)
{
	return !count->value || is_too_fast(count) ||
	       (count->value > NEAR_A_WRAP &&
		((u32)count->value + NEAR_A_WRAP) % (1U << 31) < 2 * NEAR_A_WRAP);
}

/* A rare event may truly be 0, so instructions vouch for the counters that it shares with them. */
static enum fault try_counter(const struct machine *machine, const struct event *event, u32 cpu)
{
	struct event witness = { .config = event->is_cycles ? PERF_COUNT_HW_CPU_CYCLES
							    : PERF_COUNT_HW_INSTRUCTIONS,
				 .is_hardware = true,
				 .exclude_kernel = !machine->perf.kernel_mode };
	struct probe_count seen = { 0 };
	struct cpuset home = { 0 };
	bool moved = cpu != NONE && sys_get_affinity(0, home.words, sizeof(home)) >= 0 &&
		     probe_move_to(cpu);
	int fd = probe_open(machine, &witness, cpu, 0, -1);
	bool read = fd >= 0;

	for (u32 round = 0; read && round < PROBE_ROUNDS; round++)
		read = probe_spin(fd, &seen);
	sys_close(fd);
	if (moved)
		sys_set_affinity(0, home.words, sizeof(home));
	return read && seen.running_ns ? probe_judge_count(&seen) : FAULT_NONE;
}

/* Counters of whole CPUs would keep the probe off the PMU. */
static void switch_cpu_counters(const struct counting *counting, unsigned long request)
{
	vec_each(&counting->counters, counter)
		if (counting->target.system &&
		    counting->events.at[counter->tally / counting->slots.len].event.is_hardware)
			sys_ioctl(counter->fd, request, 0);
}

static void check_tally(struct counting *counting, struct counted_event *counted, u32 slot,
			struct tally *tally)
{
	u32 cpu = counting->target.system ? counting->slots.at[slot] : NONE;
	struct probe_count step = { tally->now.value - tally->moved.value,
				    tally->now.enabled_ns - tally->moved.enabled_ns,
				    tally->now.running_ns - tally->moved.running_ns };
	enum fault plain = probe_judge_count(&step);
	struct diagnosis diagnosis = { .count = step.value, .ns = step.running_ns };

	if (step.value)
		tally->moved = tally->now;
	if (!step.running_ns && step.enabled_ns > LONGEST_WAIT_NS(counting->events.len))
		counted->was_held = true;
	if (!step.running_ns || !looks_wrong(&step))
		return;
	if (counted->event.is_cycles && step.running_ns > SURELY_RAN_NS && is_too_fast(&step))
		plain = FAULT_GARBAGE;
	/* An idle CPU may stop its clock, but the reading itself wakes it. */
	if (plain == FAULT_GARBAGE || (plain == FAULT_STALLED && step.running_ns > SURELY_RAN_NS &&
				       cannot_stand_still(&counted->event))) {
		diagnosis.fault = plain;
	} else if (!cpuset_has(&counted->probed, cpu == NONE ? 0 : cpu)) {
		cpuset_add(&counted->probed, cpu == NONE ? 0 : cpu);
		switch_cpu_counters(counting, PERF_EVENT_IOC_DISABLE);
		diagnosis.fault = try_counter(&counting->machine, &counted->event, cpu);
		switch_cpu_counters(counting, PERF_EVENT_IOC_ENABLE);
	}
	if (diagnosis.fault) {
		cpuset_add(&diagnosis.cpus, cpu);
		counting_reject(counting, counted, &diagnosis);
	}
}

static void check_coverage(struct counting *counting, u32 index)
{
	const struct counted_event *counted = &counting->events.at[index];
	struct count total = counting_result(counting, index, NONE, false);
	char cpus[48];

	if (!cpuset_count(&counted->uncovered)) {
		if (total.reason || counted->was_held)
			finding_add(&counting->findings, FINDING_PMU_BUSY, SEVERITY_WARNING,
				    "Count fewer events, or stop the other profiler.",
				    "%s got no counter%s.", counted->label,
				    total.reason ? "" : " for a time, so its count is scaled");
		return;
	}
	cpuset_format(&counted->uncovered, cpus, sizeof(cpus));
	finding_add(&counting->findings, FINDING_NO_PMU,
		    total.running_percent > 99 ? SEVERITY_NOTE : SEVERITY_WARNING,
		    "Keep to the other CPUs, with taskset or -C.", "No PMU counts %s on CPU %s%s.",
		    counted->label, cpus,
		    total.reason || total.running_percent > 99 ? "" : ", so its count is scaled");
}

/* A CPU's counters stop for good when it goes offline, and one that comes online has none. */
static void warn_of_hotplug(struct counting *counting)
{
	u32 extra_cpus = counting->slots.len;
	struct cpuset online;
	bool stopped = false;

	vec_each(&counting->counters, counter)
		stopped |= counting->tallies.at[counter->tally].now.enabled_ns + HOTPLUG_SLACK_NS <
			   counting->elapsed_ns - counting->elapsed_ns / 8;
	cpuset_online(&online);
	cpuset_each(&counting->target.cpus, cpu)
		extra_cpus -= cpuset_has(&online, cpu);
	if (stopped || extra_cpus)
		finding_set(&counting->findings, FINDING_CPU_HOTPLUG, SEVERITY_WARNING,
			    "Keep the CPUs online.", "A CPU was not counted throughout.");
}

struct children_usage counting_children_usage(void)
{
	struct rusage usage = { 0 };

	sys_children_usage(&usage);
	return (struct children_usage){
		(u64)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * SECOND +
			(u64)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * MICROSECOND,
		(u64)usage.ru_minflt + (u64)usage.ru_majflt + (u64)usage.ru_nvcsw +
			(u64)usage.ru_nivcsw,
	};
}

/* Counters also miss a part of each switch, and the freeing of the faulted pages at an exit. */
static void check_hiding(struct counting *counting)
{
	const struct children_usage *earlier = &counting->earlier_children;
	struct children_usage now = counting_children_usage();
	u64 used_ns = now.cpu_ns - earlier->cpu_ns, counted_ns = 0;
	u64 usual_ns = (now.faults_and_switches - earlier->faults_and_switches) * UNCOUNTED_NS_EACH;
	struct proc_stat stat;

	vec_each(&counting->tallies, tally)
		counted_ns = MAX(counted_ns, tally->now.enabled_ns);
	if (!counting->target.command_ended &&
	    !proc_read_stat(counting->target.command_pid, 0, &stat)) {
		used_ns += proc_ticks_ns(&stat) + proc_children_ns(&stat);
		usual_ns = counted_ns; /* its switches are not known yet */
	}
	if (used_ns < counted_ns + MIN(usual_ns + counted_ns / 32, counted_ns) + HIDDEN_SLACK_NS)
		return;
	vec_each(&counting->events, counted)
		if (!counted->reason && !counted->by_accounting && used_ns > 2 * counted_ns)
			counted->reason = finding_code_name(FINDING_PROGRAM_HIDDEN);
	finding_set(
		&counting->findings, FINDING_PROGRAM_HIDDEN, SEVERITY_WARNING,
		"As root, count with -a, or attach with -p once it runs.",
		"Only %llu of the command's %llu ms were counted: the kernel stops at a program "
		"that is set-uid, has capabilities or cannot be read.",
		counted_ns / MILLISECOND, used_ns / MILLISECOND);
}

void counting_check(struct counting *counting)
{
	for (u32 index = 0; index < counting->events.len; index++) {
		struct counted_event *counted = &counting->events.at[index];

		if (!counted->event.is_hardware)
			continue;
		if (counting->ended) /* a counter that passed the probe may have died since */
			counted->probed = (struct cpuset){ 0 };
		for (u32 slot = 0; !counted->reason && slot < counting->slots.len; slot++)
			check_tally(counting, counted, slot, &tallies_of(counting, index)[slot]);
		if (!counted->reason && counting->ended)
			check_coverage(counting, index);
	}
	if (counting->target.system && !counting->machine.perf.refusal) {
		if (ENABLED(FEATURE_COUNT_HOTPLUG))
			counting_follow_cpus(counting);
		else
			warn_of_hotplug(counting);
	}
	if (counting->ended && counting->counters.len && target_is_command(&counting->target))
		check_hiding(counting);
}
