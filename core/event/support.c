/*
 * Finds what perf_event offers here. Vendors backport, so the version says nothing, and EINVAL
 * does not name its cause: each feature is tried on a cpu-clock event that is never enabled.
 */

#include "core/event/event.h"
#include "core/sys/clock.h"
#include "core/sys/file.h"

#define FLAG(name) offsetof(struct perf_support, name)

static const u8 features[] = {
	FLAG(sample_id_all), FLAG(user_stack),  FLAG(mmap2),
	FLAG(comm_exec),     FLAG(build_id),    FLAG(clockid),
	FLAG(max_stack),     FLAG(format_lost), FLAG(callchain_filter),
};

static bool *flag_of(struct perf_support *support, u32 feature)
{
	return (bool *)support + features[feature];
}

static int open_with(const struct perf_support *wanted, int pid, int cpu)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = SECOND,
		.disabled = 1,
		.exclude_kernel = !wanted->kernel_mode,
		.exclude_hv = !wanted->kernel_mode,
		.sample_id_all = wanted->sample_id_all,
		.mmap2 = wanted->mmap2,
		.comm_exec = wanted->comm_exec,
		.build_id = wanted->build_id,
		.use_clockid = wanted->clockid,
		.clockid = wanted->clockid ? CLOCK_MONOTONIC : 0,
		.sample_max_stack = wanted->max_stack,
		.read_format = wanted->format_lost ? PERF_FORMAT_LOST : 0,
		.exclude_callchain_kernel = wanted->callchain_filter,
	};

	if (wanted->user_stack) {
		attr.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr.sample_regs_user = 1; /* every ISA has a register 0 */
		attr.sample_stack_user = 8;
	}
	return sys_perf_open(&attr, pid, cpu, -1);
}

static int try_with(const struct perf_support *wanted, int pid, int cpu)
{
	int fd = open_with(wanted, pid, cpu);

	sys_close(fd);
	return MIN(fd, 0);
}

void machine_negotiate(struct machine *machine)
{
	struct perf_support *found = &machine->perf, base = { .kernel_mode = true };
	u64 period = SECOND;
	int fd = open_with(&base, 0, -1);

	if (fd == -EACCES || fd == -EPERM) {
		base.kernel_mode = false;
		fd = open_with(&base, 0, -1);
	}
	*found = base;
	if (fd < 0) {
		found->refusal = fd;
		return;
	}
	for (u32 i = 0; i < ARRAY_LEN(features); i++)
		*flag_of(found, i) = true;
	if (try_with(found, 0, -1) < 0) {
		for (u32 i = 0; i < ARRAY_LEN(features); i++) {
			struct perf_support one = base;

			*flag_of(&one, i) = true;
			*flag_of(found, i) = !try_with(&one, 0, -1);
		}
	}
	found->set_period = sys_ioctl(fd, PERF_EVENT_IOC_PERIOD, (unsigned long)&period) >= 0;
	/* Only a kernel that looks at the pid can find that there is no such process. */
	found->pid_with_cpu = found->sample_id_all || try_with(&base, INT32_MAX, 0) == -ESRCH;
	sys_close(fd);
}
