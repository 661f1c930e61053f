/*
 * PMU faults that no emulated board can show. The kernel's clock plays a 1 GHz cycle counter, on
 * any machine, and $PMU_FAULT chooses what is wrong with it:
 *
 *	refuses     every hardware event gives EBUSY
 *	stops-once  the events that are open after a second stop for good; later ones work
 *	dies-with-file  all stop, and no new one runs, once there is a file "dead"
 *	skips       two overflows in three raise no sample
 *	old-driver  an exclude_ bit gives EOPNOTSUPP, as on ARM from Linux 3.8 to 4.9
 */

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/sys/clock.h"
#include "core/sys/file.h"
#include "core/sys/perf.h"

#define MAX_FDS 65536

int __real_sys_perf_open(struct perf_event_attr *attr, int pid, int cpu, int group);
long __real_sys_read(int fd, void *to, size_t bytes);
int __real_sys_ioctl(int fd, unsigned long request, unsigned long argument);
void __real_sys_close(int fd);

static enum { OTHER, HARDWARE, STOPPED } roles[MAX_FDS];

static bool fault_is(const char *name)
{
	const char *fault = getenv("PMU_FAULT");

	return fault && !strcmp(fault, name);
}

static bool is_dead(void)
{
	return fault_is("dies-with-file") && !access("dead", F_OK);
}

static void stop_when_due(void)
{
	static u64 due_ns;

	if (!due_ns)
		due_ns = sys_now() + SECOND;
	if (!is_dead() && (!fault_is("stops-once") || sys_now() < due_ns))
		return;
	due_ns = ~0ULL;
	for (int fd = 0; fd < MAX_FDS; fd++)
		if (roles[fd] == HARDWARE) {
			__real_sys_ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
			roles[fd] = STOPPED;
		}
}

int __wrap_sys_perf_open(struct perf_event_attr *attr, int pid, int cpu, int group)
{
	struct perf_event_attr clock = *attr;
	int fd;

	if (attr->type == PERF_TYPE_SOFTWARE)
		return __real_sys_perf_open(attr, pid, cpu, group);
	if (fault_is("refuses") || is_dead())
		return -EBUSY;
	if (fault_is("old-driver") && (attr->exclude_kernel || attr->exclude_user))
		return -EOPNOTSUPP;
	/* The kernel's frequency mode goes by the tick, so it must never be asked for. */
	if (attr->freq)
		abort();
	clock.type = PERF_TYPE_SOFTWARE;
	clock.config = PERF_COUNT_SW_CPU_CLOCK;
	fd = __real_sys_perf_open(&clock, pid, cpu, group);
	if (fd >= 0 && fd < MAX_FDS)
		roles[fd] = HARDWARE;
	return fd;
}

long __wrap_sys_read(int fd, void *to, size_t bytes)
{
	long got = __real_sys_read(fd, to, bytes);

	stop_when_due();
	if (got >= (long)sizeof(u64) && fd < MAX_FDS && roles[fd] == HARDWARE && fault_is("skips"))
		*(u64 *)to *= 3;
	return got;
}

int __wrap_sys_ioctl(int fd, unsigned long request, unsigned long argument)
{
	stop_when_due();
	if (fd >= 0 && fd < MAX_FDS && roles[fd] == STOPPED)
		return 0;
	return __real_sys_ioctl(fd, request, argument);
}

void __wrap_sys_close(int fd)
{
	if (fd >= 0 && fd < MAX_FDS)
		roles[fd] = OTHER;
	__real_sys_close(fd);
}
