#include "core/sys/perf.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

int sys_perf_open(struct perf_event_attr *attr, int pid, int cpu, int group)
{
	int fd;

	attr->size = sizeof(*attr); /* an older kernel accepts this if the excess is zero */
	fd = (int)sys_result(syscall(SYS_perf_event_open, attr, pid, cpu, group, 0UL));
	if (fd >= 0) /* PERF_FLAG_FD_CLOEXEC needs Linux 3.14 */
		fcntl(fd, F_SETFD, FD_CLOEXEC);
	return fd;
}
