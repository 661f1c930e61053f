/*
 * A PMU for count, made of task clocks: each nanosecond is 2 cycles, 3 instructions, and for any
 * other event 1 access or a tenth of a miss. COUNTING_PMU says what is wrong with it:
 *
 * absent          there is none
 * shared=PERCENT  each event holds a counter for that part of the time
 * unfiltered=N    excluding a mode fails with errno N
 * rare            cache misses truly are 0
 * stalled         only cycles advance
 * stops=MS        counters stand still once they have run for that long
 * held            opens fail with EBUSY
 */

#include <stdlib.h>
#include <string.h>

#include "core/base/util.h"
#include "core/sys/perf.h"

int __real_sys_perf_open(struct perf_event_attr *attr, int pid, int cpu, int group);
int __wrap_sys_perf_open(struct perf_event_attr *attr, int pid, int cpu, int group);
long __real_sys_read(int fd, void *to, size_t bytes);
long __wrap_sys_read(int fd, void *to, size_t bytes);
void __real_sys_close(int fd);
void __wrap_sys_close(int fd);

#define MAX_FDS 1024

static struct {
	bool faked;
	u64 tenths; /* of an event in each nanosecond */
} counters[MAX_FDS];

/* The number after NAME=, 0 for a bare NAME, or -1 for another fault. */
static long fault(const char *name)
{
	const char *text = getenv("COUNTING_PMU");
	size_t length = strlen(name);

	if (!text || strncmp(text, name, length) != 0)
		return -1;
	return text[length] ? strtol(text + length + 1, NULL, 10) : 0;
}

static u64 tenths_of(const struct perf_event_attr *attr)
{
	u32 generic = attr->type == PERF_TYPE_HARDWARE ? (u32)attr->config : ~0U;

	if (generic == PERF_COUNT_HW_CPU_CYCLES)
		return 20;
	if (!fault("stalled") || (!fault("rare") && generic == PERF_COUNT_HW_CACHE_MISSES))
		return 0;
	if (generic == PERF_COUNT_HW_INSTRUCTIONS)
		return 30;
	return generic == PERF_COUNT_HW_CACHE_MISSES || generic == PERF_COUNT_HW_BRANCH_MISSES ||
			       (attr->type == PERF_TYPE_HW_CACHE && attr->config >> 16 & 1)
		       ? 1
		       : 10;
}

int __wrap_sys_perf_open(struct perf_event_attr *attr, int pid, int cpu, int group)
{
	struct perf_event_attr clock = *attr;
	int fd;

	/* Whoever runs the tests is taken to see the kernel: a task clock counts it anyway. */
	clock.exclude_kernel = 1;
	if (attr->type == PERF_TYPE_SOFTWARE)
		return __real_sys_perf_open(&clock, pid, cpu, group);
	if (!fault("absent") || !fault("held"))
		return fault("held") ? -ENOENT : -EBUSY;
	if (fault("unfiltered") > 0 && (attr->exclude_kernel || attr->exclude_user))
		return (int)-fault("unfiltered");
	clock.type = PERF_TYPE_SOFTWARE;
	clock.config = PERF_COUNT_SW_TASK_CLOCK;
	fd = __real_sys_perf_open(&clock, pid, cpu, group);
	if (fd >= 0 && fd < MAX_FDS) {
		counters[fd].faked = true;
		counters[fd].tenths = tenths_of(attr);
	}
	return fd;
}

long __wrap_sys_read(int fd, void *to, size_t bytes)
{
	long got = __real_sys_read(fd, to, bytes);
	u64 percent = fault("shared") < 0 ? 100 : (u64)fault("shared");
	u64 *value_enabled_running = to;

	if (got > 0 && fd < MAX_FDS && counters[fd].faked) {
		if (fault("stops") > 0)
			value_enabled_running[0] =
				MIN(value_enabled_running[0], (u64)fault("stops") * 1000000);
		value_enabled_running[0] =
			value_enabled_running[0] * counters[fd].tenths * percent / 1000;
		value_enabled_running[2] = value_enabled_running[2] * percent / 100;
	}
	return got;
}

void __wrap_sys_close(int fd)
{
	if (fd >= 0 && fd < MAX_FDS)
		counters[fd].faked = false;
	__real_sys_close(fd);
}
