/* Refuses what the kernel version in OLD_PERF, such as 20632, did not yet have. */

#include "tests/support/old_perf.h"

#include <stdlib.h>

int __real_sys_perf_open(struct perf_event_attr *attr, int pid, int cpu, int group);
int __wrap_sys_perf_open(struct perf_event_attr *attr, int pid, int cpu, int group);
int __real_sys_ioctl(int fd, unsigned long request, unsigned long argument);
int __wrap_sys_ioctl(int fd, unsigned long request, unsigned long argument);

static int version(void)
{
	const char *text = getenv("OLD_PERF");

	return text ? (int)strtol(text, NULL, 10) : 0;
}

int __wrap_sys_perf_open(struct perf_event_attr *attr, int pid, int cpu, int group)
{
	int refusal = old_perf_refusal(version(), attr, pid, cpu);
	struct perf_event_attr real = old_perf_imitation(version(), attr, cpu);

	return refusal ? refusal : __real_sys_perf_open(&real, pid, cpu, group);
}

int __wrap_sys_ioctl(int fd, unsigned long request, unsigned long argument)
{
	int refusal = old_perf_ioctl_refusal(version(), request);

	return refusal ? refusal : __real_sys_ioctl(fd, request, argument);
}
