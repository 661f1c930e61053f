//build: APPLET_COUNT APPLET_OCOUNT
/* From the events that were asked for to open counters, or to the reason why there are none. */

#include "core/base/text.h"
#include "core/count/parts.h"
#include "core/sys/file.h"
#include "core/sys/process.h"

#define DEFAULT_EVENTS "cs,migrations,faults,cycles,instructions,branches,branch-misses"

static void set_label(struct counted_event *counted)
{
	const struct event *event = &counted->event;

	TEXT_FORMAT(counted->label, "%s%s", event->name,
		    event->exclude_kernel ? ":u"
		    : event->exclude_user ? ":k"
					  : "");
}

/* An event of the default set that this machine lacks does no harm. */
static enum severity harm_of_absence(const struct counting *counting)
{
	return counting->request->events.len ? SEVERITY_WARNING : SEVERITY_NOTE;
}

static int add_event(struct counting *counting, const char *text, struct err *err)
{
	struct counted_event *counted;

	if (counting->events.len == MAX_COUNTED_EVENTS)
		return err_usage(err, "too many events; give at most %d", MAX_COUNTED_EVENTS);
	counted = vec_push(&counting->events);
	if (!counted)
		return err_memory(err);
	if (event_parse(&counted->event, &counting->machine, text, err))
		return -1;
	if (counted->event.period)
		return err_usage(err, "counting takes no period; write -e %s", counted->event.name);
	if (ENABLED(FEATURE_CPU_TABLES) &&
	    event_settle(&counted->event, &counting->machine, counting->request->strict,
			 &counting->findings, err)) {
		if (counting->request->strict)
			return -1;
		counted->reason = finding_code_name(FINDING_EVENT_UNSUPPORTED);
		finding_add(&counting->findings, FINDING_EVENT_UNSUPPORTED, SEVERITY_WARNING, "",
			    "Not counted: %s.", text_skip_space(strchr(err->text, ':') + 1));
	}
	set_label(counted);
	return 0;
}

static int add_events(struct counting *counting, const char *list, struct err *err)
{
	char text[EVENT_TEXT_BYTES];

	while (event_next_text(&list, text, sizeof(text)))
		if (add_event(counting, text, err))
			return -1;
	return 0;
}

static int add_slots(struct counting *counting, struct err *err)
{
	const struct target *target = &counting->target;
	id_list *slots = &counting->slots;
	struct cpuset online;

	cpuset_online(&online);
	if (!vec_reserve(slots, target->system ? cpuset_count(&online) : target->threads.len))
		return err_memory(err);
	cpuset_each(&online, cpu)
		if (target->system && cpuset_has(&target->cpus, cpu))
			slots->at[slots->len++] = cpu;
	if (ENABLED(FEATURE_COUNT_HOTPLUG))
		counting->hotplug.watched = online;
	vec_each(&target->threads, thread)
		slots->at[slots->len++] = (u32)thread->tid;
	if (!slots->len)
		return err_set(err, "the target is offline or has ended; choose another");
	return vec_splice(&counting->tallies, 0, 0, slots->len * counting->events.len)
		       ? 0
		       : err_memory(err);
}

/* Opens one, disabled. Returns 0, also where the CPU has no PMU or the thread is gone, or -errno. */
static int counter_open(struct counting *counting, u32 index, u32 slot, u32 cpu, bool only_times)
{
	const struct target *target = &counting->target;
	struct counted_event *counted = &counting->events.at[index];
	int pid = target->system ? -1 : (int)counting->slots.at[slot];
	struct perf_event_attr attr = {
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = 1,
		.inherit = !target->system && target->follow,
		.enable_on_exec = pid == target->command_pid,
		.exclude_user = counted->event.exclude_user,
		.exclude_kernel =
			counted->event.exclude_kernel || !counting->machine.perf.kernel_mode,
	};
	int fd = vec_reserve(&counting->counters, 1) ? 0 : -ENOMEM;

	if (only_times) {
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = PERF_COUNT_SW_TASK_CLOCK;
	} else if (!fd) {
		fd = event_encode(&counted->event, &counting->machine, cpu, &attr);
	}
	if (!fd)
		fd = sys_perf_open(&attr, pid, (int)cpu, -1);
	if (fd >= 0)
		*vec_push(&counting->counters) =
			(struct counter){ fd, index * counting->slots.len + slot, only_times };
	else if (fd == -ENOENT && cpu != NONE && counted->event.is_hardware)
		cpuset_add(&counted->uncovered, cpu);
	else if (fd != -ESRCH)
		return fd;
	return 0;
}

/* A thread's counter binds to one PMU, and is silent on the CPUs of the others. */
static bool is_by_cpu(const struct counting *counting, u32 index)
{
	return !counting->target.system && counting->events.at[index].event.is_hardware &&
	       machine_is_mixed(&counting->machine);
}

static int open_in_slot(struct counting *counting, u32 index, u32 slot)
{
	const struct target *target = &counting->target;
	int rc = 0;

	if (!is_by_cpu(counting, index))
		return counter_open(counting, index, slot,
				    target->system ? counting->slots.at[slot] : NONE, false);
	cpuset_each(&target->cpus, cpu)
		if (!rc)
			rc = counter_open(counting, index, slot, cpu, false);
	return rc;
}

/* A child that never ran on a counter's CPU adds no enabled time to it, so a clock must. */
static int open_clock_beside(struct counting *counting, u32 index, u32 slot)
{
	return is_by_cpu(counting, index) ? counter_open(counting, index, slot, NONE, true) : 0;
}

u32 counting_add_slot(struct counting *counting, u32 id)
{
	u32 slots = counting->slots.len;

	if (!vec_reserve(&counting->tallies, counting->events.len) || !vec_push(&counting->slots))
		return NONE;
	counting->slots.at[slots] = id;
	for (u32 event = counting->events.len; event; event--)
		vec_splice(&counting->tallies, event * slots, 0, 1);
	vec_each(&counting->counters, counter)
		counter->tally += counter->tally / slots;
	return slots;
}

int counting_start_slot(struct counting *counting, u32 slot)
{
	u32 first = counting->counters.len;
	int rc = 0;

	for (u32 i = 0; i < counting->events.len && !rc; i++)
		if (!counting->events.at[i].reason && !counting->events.at[i].by_accounting &&
		    !(rc = open_in_slot(counting, i, slot)))
			rc = open_clock_beside(counting, i, slot);
	for (u32 i = first; i < counting->counters.len && rc >= 0; i++)
		rc = sys_ioctl(counting->counters.at[i].fd, PERF_EVENT_IOC_ENABLE, 0);
	return MIN(rc, 0);
}

/* Returns 0, or the first refusal with nothing left open; *pid is then who was refused. */
static int open_in_all_slots(struct counting *counting, u32 index, int *pid)
{
	const struct target *target = &counting->target;
	struct counted_event *counted = &counting->events.at[index];
	u32 first = counting->counters.len;
	int rc = 0;

	for (u32 slot = 0; !rc && slot < counting->slots.len; slot++) {
		*pid = target->system ? -1 : (int)counting->slots.at[slot];
		rc = open_in_slot(counting, index, slot);
	}
	if (!rc && counting->counters.len == first)
		rc = cpuset_count(&counted->uncovered) ? -ENOENT : -ESRCH;
	for (u32 slot = 0; !rc && slot < counting->slots.len; slot++)
		rc = open_clock_beside(counting, index, slot);
	while (rc && counting->counters.len > first)
		sys_close(counting->counters.at[--counting->counters.len].fd);
	return rc;
}

/* A driver that cannot exclude a mode has given each of these, by its age. */
static bool may_be_about_modes(const struct event *event, int refusal)
{
	return event->is_hardware && (event->exclude_kernel || event->exclude_user) &&
	       (refusal == -EINVAL || refusal == -EOPNOTSUPP || refusal == -EPERM);
}

/* Every PMU counts cycles, so they tell a missing event from a missing PMU. */
static enum fault fault_of_refusal(const struct counting *counting, const struct event *event,
				   int refusal)
{
	struct event cycles = { .is_hardware = true,
				.exclude_kernel = !counting->machine.perf.kernel_mode };
	int fd;

	if (refusal == -EBUSY)
		return FAULT_BUSY;
	if (!event->is_hardware)
		return FAULT_UNSUPPORTED;
	fd = probe_open(&counting->machine, &cycles,
			counting->target.system ? counting->slots.at[0] : NONE, 0, -1);
	sys_close(fd);
	if (fd >= 0)
		return FAULT_UNSUPPORTED;
	return may_be_about_modes(&cycles, fd) ? FAULT_NO_MODE_FILTER : FAULT_NO_PMU;
}

void counting_reject(struct counting *counting, struct counted_event *counted,
		     struct diagnosis *diagnosis)
{
	static const u8 codes[] = { [FAULT_NO_PMU] = FINDING_NO_PMU,
				    [FAULT_UNSUPPORTED] = FINDING_EVENT_UNSUPPORTED,
				    [FAULT_NO_MODE_FILTER] = FINDING_NO_MODE_FILTER,
				    [FAULT_STALLED] = FINDING_COUNTER_STALLED,
				    [FAULT_GARBAGE] = FINDING_COUNTER_STALLED,
				    [FAULT_BUSY] = FINDING_PMU_BUSY };
	u32 bit = 1U << diagnosis->fault;
	struct finding finding;

	counted->reason = finding_code_name(codes[diagnosis->fault]);
	if (counting->reported_faults &
	    bit) /* each row names its reason; once is enough in words */
		return;
	counting->reported_faults |= bit;
	if (!cpuset_count(&diagnosis->cpus))
		diagnosis->cpus = counting->target.cpus;
	TEXT_COPY(diagnosis->event, counted->label);
	diagnosis_finding(diagnosis, "", &finding);
	if (diagnosis->fault < FAULT_STALLED)
		finding.severity = (u8)harm_of_absence(counting);
	finding_merge(&counting->findings, &finding);
}

static bool happens_in_kernel(const struct event *event)
{
	return event->type == PERF_TYPE_SOFTWARE &&
	       (event->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		event->config == PERF_COUNT_SW_CPU_MIGRATIONS);
}

static void use_accounting(struct counting *counting, struct counted_event *counted,
			   enum finding_code otherwise)
{
	counted->by_accounting =
		ENABLED(FEATURE_COUNT_ACCOUNTING) && accounting_offers(counting, &counted->event);
	if (counted->by_accounting)
		return;
	counted->reason = finding_code_name(otherwise);
	vec_each(&counting->findings.list, finding)
		if (!strcmp(finding->code, counted->reason))
			finding->severity = (u8)harm_of_absence(counting);
}

static int open_event(struct counting *counting, u32 index, struct err *err)
{
	const struct machine *machine = &counting->machine;
	struct counted_event *counted = &counting->events.at[index];
	struct event *event = &counted->event;
	bool filtered = event->exclude_kernel || event->exclude_user;
	int pid = 0, rc;

	if (ENABLED(FEATURE_COUNT_ACCOUNTING) && machine->perf.refusal) {
		use_accounting(counting, counted, FINDING_POLLED);
		return 0;
	}
	if (!machine->perf.kernel_mode) {
		if (event->exclude_user)
			return machine_explain(machine, -EACCES, 0, err);
		if (!filtered && !event->is_clock &&
		    !finding_of(&counting->findings, FINDING_KERNEL_HIDDEN))
			finding_set(
				&counting->findings, FINDING_KERNEL_HIDDEN, SEVERITY_NOTE,
				"Run as root, or: sysctl kernel.perf_event_paranoid=1",
				"This user may not see the kernel, so events there are left out.");
		if (!filtered && happens_in_kernel(event)) {
			use_accounting(counting, counted, FINDING_KERNEL_HIDDEN);
			return 0;
		}
		event->exclude_kernel = true;
	}
	rc = open_in_all_slots(counting, index, &pid);
	if ((event->is_clock && !rc) ||
	    (machine->perf.kernel_mode && may_be_about_modes(event, rc))) {
		event->exclude_kernel = event->exclude_user = false;
		rc = rc ? open_in_all_slots(counting, index, &pid) : 0;
		if (!rc && filtered)
			finding_add(&counting->findings, FINDING_NO_MODE_FILTER, SEVERITY_WARNING,
				    "Use 'opbox record', which can tell them apart.",
				    "%s includes both user and kernel mode.", counted->label);
	}
	if (rc == -ENOENT || rc == -ENODEV || rc == -EINVAL || rc == -EOPNOTSUPP || rc == -EBUSY ||
	    may_be_about_modes(event, rc)) {
		struct diagnosis diagnosis = { fault_of_refusal(counting, event, rc),
					       .refusal = rc };

		counting_reject(counting, counted, &diagnosis);
		return 0;
	}
	return rc ? machine_explain(machine, rc, pid, err) : 0;
}

/* After the fork, so that the command keeps the limit it was given. */
static void allow_more_descriptors(void)
{
	struct rlimit limit;

	if (!sys_get_limit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		sys_set_limit(RLIMIT_NOFILE, &limit);
	}
}

static int choose_events(struct counting *counting, struct err *err)
{
	const struct counting_request *request = counting->request;

	vec_each(&request->events, list)
		if (add_events(counting, *list, err))
			return -1;
	if (request->events.len && !counting->events.len)
		return err_usage(err, "-e names no event; try -e cycles");
	if (target_open(&counting->target, &request->target, err))
		return -1;
	if (request->events.len)
		return 0;
	return add_events(counting, counting->target.system ? "cpu-clock" : "task-clock", err)
		       ? -1
		       : add_events(counting, DEFAULT_EVENTS, err);
}

int counters_open(struct counting *counting, struct err *err)
{
	int refusal = counting->machine.perf.refusal;
	bool any = false;

	if (choose_events(counting, err) || add_slots(counting, err))
		return -1;
	allow_more_descriptors();
	if (refusal) {
		machine_explain(&counting->machine, refusal, counting->target.system ? -1 : 0, err);
		if (!ENABLED(FEATURE_COUNT_ACCOUNTING))
			return -1;
		finding_set(&counting->findings, FINDING_POLLED, SEVERITY_NOTE, err->text,
			    "Without perf_event there are only the times, faults and switches "
			    "that the kernel keeps in /proc.");
	}
	for (u32 i = 0; i < counting->events.len; i++) {
		if (!counting->events.at[i].reason && open_event(counting, i, err))
			return -1;
		any |= counting->events.at[i].by_accounting;
	}
	return refusal && !any ? -1 : 0;
}
