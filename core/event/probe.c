#include "core/event/probe.h"

#include <sys/mman.h>

#include "core/base/text.h"
#include "core/sys/clock.h"
#include "core/sys/file.h"
#include "core/sys/memory.h"
#include "core/sys/process.h"

#define PROBE_PERIOD 100000
#define SPINS_A_ROUND 20000
/* Patience is in work as well as in time, since a virtual CPU's time passes while it is halted. */
#define MIN_ROUNDS 64
#define MAX_ROUNDS 20000
#define PATIENCE (25 * MILLISECOND)
/* Moving to a busy CPU takes a time slice, so past these only the first of each kind is visited. */
#define VISITED_CPUS 4
#define MAX_EVENTS_A_NANOSECOND 32

enum effort { JUST_OPEN, ONE_ROUND, UNTIL_PROVED };

int probe_open(const struct machine *machine, const struct event *event, u32 cpu, u64 period,
	       int group)
{
	struct perf_event_attr attr = {
		.sample_period = period,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.exclude_user = event->exclude_user,
		.exclude_kernel = event->exclude_kernel,
	};
	int rc = event_encode(event, machine, cpu, &attr);

	return rc ? rc : sys_perf_open(&attr, 0, machine->perf.pid_with_cpu ? (int)cpu : -1, group);
}

bool probe_spin(int fd, struct probe_count *count)
{
	for (volatile u32 spin = 0; spin < SPINS_A_ROUND; spin++)
		continue;
	return sys_read(fd, count, sizeof(*count)) == sizeof(*count);
}

bool probe_move_to(u32 cpu)
{
	struct cpuset only = { 0 };

	cpuset_add(&only, cpu);
	return !sys_set_affinity(0, only.words, sizeof(only));
}

enum fault probe_judge_count(const struct probe_count *count)
{
	if (!count->running_ns)
		return FAULT_BUSY;
	if (!count->value)
		return FAULT_STALLED;
	return count->value / MAX_EVENTS_A_NANOSECOND > count->running_ns ? FAULT_GARBAGE
									  : FAULT_NONE;
}

/* A second sample shows that the interrupt was armed again. Each is a bare header. */
static bool interrupted_twice(const volatile struct perf_event_mmap_page *ring)
{
	return ring && ring->data_head > sizeof(struct perf_event_header);
}

static enum fault exercise(int fd, enum effort effort, struct diagnosis *found)
{
	struct probe_count now = { 0 };
	size_t ring_bytes = 2 * sys_page_size();
	bool proved = false, unread = false;
	enum fault fault;
	void *ring;

	if (sys_mmap(&ring, ring_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0))
		ring = NULL;
	for (u32 round = 1; !proved && !unread && round < MAX_ROUNDS; round++) {
		unread = !probe_spin(fd, &now);
		proved = now.running_ns &&
			 (effort == ONE_ROUND || (now.value && interrupted_twice(ring)));
		if (round >= MIN_ROUNDS && now.enabled_ns >= PATIENCE)
			break;
	}
	if (ring)
		sys_munmap(ring, ring_bytes);
	found->count = now.value;
	found->ns = now.running_ns;
	if (proved || unread || !now.enabled_ns)
		return FAULT_NONE;
	fault = probe_judge_count(&now);
	return !fault && ring && now.value > 4 * PROBE_PERIOD ? FAULT_SILENT_INTERRUPT : fault;
}

static enum fault fault_of_refusal(const struct event *event, int refusal)
{
	switch (-refusal) {
	case ENOMEM:
	case EMFILE:
	case ENFILE:
		return FAULT_NONE;
	case EBUSY:
		return FAULT_BUSY;
	/* A driver that cannot exclude a mode has given each of these, by its age. */
	case EPERM:
	case EOPNOTSUPP:
	case EINVAL:
		if (event->is_cycles && (event->exclude_kernel || event->exclude_user))
			return FAULT_NO_MODE_FILTER;
		break;
	default:
		break;
	}
	return event->is_cycles ? FAULT_NO_PMU : FAULT_UNSUPPORTED;
}

static enum fault probe_cpu(const struct machine *machine, const struct event *event, u32 cpu,
			    enum effort effort, struct diagnosis *found)
{
	int refusal = probe_open(machine, event, cpu, PROBE_PERIOD, -1);
	int fd = refusal == -EOPNOTSUPP ? probe_open(machine, event, cpu, 0, -1) : refusal;
	enum fault fault = FAULT_NONE;

	found->refusal = refusal;
	if (fd < 0)
		return fault_of_refusal(event, fd);
	if (effort != JUST_OPEN && probe_move_to(cpu))
		fault = exercise(fd, effort, found);
	sys_close(fd);
	if (refusal >= 0)
		return fault;
	if (fault == FAULT_STALLED || fault == FAULT_GARBAGE)
		found->counting = fault;
	return FAULT_NO_INTERRUPT_LINE;
}

/* Returns whether it found a fault. */
static bool probe_cpus(const struct machine *machine, const struct event *event,
		       const struct cpuset *cpus, enum effort effort, struct diagnosis *diagnosis)
{
	const struct pmu *last_kind = NULL;
	u32 visits = 0;

	cpuset_each(cpus, cpu) {
		const struct pmu *kind = machine_pmu(machine, cpu);
		bool visit = visits++ < VISITED_CPUS || kind != last_kind;
		struct diagnosis found = { 0 };

		last_kind = kind;
		found.fault = probe_cpu(machine, event, cpu, visit ? effort : JUST_OPEN, &found);
		if (!diagnosis->fault && (found.fault || found.ns))
			*diagnosis = found;
		if (found.fault && found.fault == diagnosis->fault)
			cpuset_add(&diagnosis->cpus, cpu);
	}
	TEXT_COPY(diagnosis->event, event->name);
	return diagnosis->fault;
}

static void probe_with_witnesses(const struct machine *machine, const struct event *event,
				 const struct cpuset *cpus, struct diagnosis *diagnosis)
{
	bool user_only = !machine->perf.kernel_mode;
	struct event tried = { 0 };
	struct err unused;

	event_parse(&tried, machine, user_only ? "cycles:u" : "cycles", &unused);
	if (probe_cpus(machine, &tried, cpus, UNTIL_PROVED, diagnosis))
		return;
	/* The cycle counter runs even when the debug signals hold all the others at zero. */
	if (!event->is_cycles) {
		event_parse(&tried, machine, user_only ? "instructions:u" : "instructions",
			    &unused);
		if (probe_cpus(machine, &tried, cpus, UNTIL_PROVED, diagnosis) &&
		    diagnosis->fault != FAULT_UNSUPPORTED)
			return;
		*diagnosis = (struct diagnosis){ 0 };
	}
	tried = *event;
	tried.exclude_user = false;
	tried.exclude_kernel = user_only;
	if (probe_cpus(machine, &tried, cpus, event->is_cycles ? JUST_OPEN : ONE_ROUND, diagnosis))
		return;
	/* It opens in all modes, so a refusal now is of the mode. */
	if ((event->exclude_kernel != user_only || event->exclude_user) &&
	    probe_cpus(machine, event, cpus, JUST_OPEN, diagnosis))
		diagnosis->fault = FAULT_NO_MODE_FILTER;
}

void probe_event(const struct machine *machine, const struct event *event,
		 const struct cpuset *cpus, struct diagnosis *diagnosis)
{
	struct cpuset online, home = { 0 };

	*diagnosis = (struct diagnosis){ 0 };
	cpuset_online(&online);
	if (sys_get_affinity(0, home.words, sizeof(home)) < 0)
		home = online;
	for (u32 i = 0; i < ARRAY_LEN(online.words); i++)
		online.words[i] &= cpus->words[i];
	probe_with_witnesses(machine, event, &online, diagnosis);
	sys_set_affinity(0, home.words, sizeof(home));
}
