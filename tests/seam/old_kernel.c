/*
 * A kernel without perf_event, and with whichever of these words $KERNEL holds:
 *
 *	no-seize      ptrace has only ATTACH and GETREGS, as before Linux 2.6.34, and orphans go to init
 *	no-ptrace     ptrace is refused
 *	jiffies       schedstat counts ticks, as in Linux 2.6.22
 *	missed-ticks  stat files show no CPU time, as for a thread that never runs at a tick
 *	closed-memory a thread's memory cannot be read unless it is stopped, as before Linux 3.3
 *	ticked-waits  poll and sigtimedwait time out only on a 100 Hz tick, as in Linux 2.6.22
 *	no-alarm      there is no setitimer
 *	no-loadavg    /proc/loadavg cannot be read
 *	pc-in-stat    there is one CPU, and stat files give the program counter
 *	slow          a stop comes 2 ms after tracing begins, so that signals get in between
 *	die-at-signal opbox is killed while a target is stopped for a signal of its own
 *	die-after=N   opbox is killed after its Nth ptrace call that succeeds
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/base/text.h"
#include "core/source/poll/registers.h"
#include "core/sys/clock.h"
#include "core/sys/file.h"
#include "core/sys/orphans.h"
#include "core/sys/perf.h"
#include "core/sys/process.h"
#include "core/sys/ptrace.h"
#include "core/task/proc.h"

int __real_sys_adopt_orphans(void);
int __real_sys_open(int dir, const char *path, int flags, unsigned mode);
long __real_sys_pread(int fd, void *to, size_t bytes, u64 offset);
int __real_sys_ptrace(int request, int tid, unsigned long address, unsigned long data);

int __real_sys_ptrace_within(int request, int tid, u32 microseconds);
int __real_sys_poll(struct pollfd *fds, size_t count, int timeout_ms);
void __real_sys_await_child_signal(u64 ns);
void __real_sys_set_alarm(u64 ns);

static bool in_kernel; /* the call is this file's own */

static const char *has(const char *word)
{
	const char *words = getenv("KERNEL");

	return words && !in_kernel ? strstr(words, word) : NULL;
}

int __wrap_sys_perf_open(struct perf_event_attr *attr, int pid, int cpu, int group)
{
	(void)attr, (void)pid, (void)cpu, (void)group;
	return -ENOSYS;
}

int __wrap_sys_adopt_orphans(void)
{
	return has("no-seize") ? -EINVAL : __real_sys_adopt_orphans();
}

static u64 wait_ns(u64 asked_ns)
{
	if (!asked_ns || !has("ticked-waits"))
		return asked_ns;
	return asked_ns + STAT_TICK_NS - (sys_now() + asked_ns) % STAT_TICK_NS;
}

int __wrap_sys_poll(struct pollfd *fds, size_t count, int timeout_ms)
{
	if (timeout_ms > 0)
		timeout_ms = (int)(wait_ns((u64)timeout_ms * MILLISECOND) / MILLISECOND);
	return __real_sys_poll(fds, count, timeout_ms);
}

void __wrap_sys_await_child_signal(u64 ns)
{
	__real_sys_await_child_signal(wait_ns(ns));
}

void __wrap_sys_set_alarm(u64 ns)
{
	if (!has("no-alarm"))
		__real_sys_set_alarm(ns);
}

static int begin_slowly(int request, int tid)
{
	int rc = __real_sys_ptrace(PTRACE_SEIZE, tid, 0, 0);

	sys_sleep(2 * MILLISECOND);
	if (!rc && request == PTRACE_ATTACH)
		sys_signal_thread((int)proc_status_number(tid, "Tgid:", 10), tid, SIGSTOP);
	return rc;
}

int __wrap_sys_ptrace(int request, int tid, unsigned long address, unsigned long data)
{
	static long calls;
	const char *limit = has("die-after=");
	int rc;

	if (has("no-ptrace"))
		return -EPERM;
	if (has("no-seize") && request >= PTRACE_GETREGSET)
		return request == PTRACE_SEIZE ? -ESRCH : -EIO;
	if (has("slow") && (request == PTRACE_SEIZE || request == PTRACE_ATTACH))
		return begin_slowly(request, tid);
	rc = __real_sys_ptrace(request, tid, address, data);
	if (!rc && limit && ++calls == atol(strchr(limit, '=') + 1))
		raise(SIGKILL);
	if (!rc && has("die-at-signal") && request == PTRACE_GETSIGINFO &&
	    ((siginfo_t *)data)->si_code == SI_QUEUE)
		raise(SIGKILL);
	return rc;
}

int __wrap_sys_ptrace_within(int request, int tid, u32 microseconds)
{
	if (has("no-ptrace") || has("slow") || (has("no-seize") && request == PTRACE_SEIZE))
		return __wrap_sys_ptrace(request, tid, 0, 0);
	return __real_sys_ptrace_within(request, tid, microseconds);
}

static int file_of(const char *text)
{
	int fd = memfd_create("proc", MFD_CLOEXEC);

	file_write_all(fd, text, strlen(text));
	sys_seek(fd, 0);
	return fd;
}

static u64 program_counter(int tid)
{
	struct polled_registers registers;
	struct sample sample = { 0 };

	if (__real_sys_ptrace(PTRACE_SEIZE, tid, 0, 0))
		return 0;
	__real_sys_ptrace(PTRACE_INTERRUPT, tid, 0, 0);
	sys_wait(tid, NULL, __WALL, NULL);
	poll_read_registers(tid, 0, &registers, &sample);
	__real_sys_ptrace(PTRACE_DETACH, tid, 0, 0);
	return sample.ip;
}

static int stat_with_pc(const char *path)
{
	char text[1024], changed[1100], *at;

	if (file_read_text(text, sizeof(text), "%s", path) <= 0)
		return -ENOENT;
	at = strrchr(text, ')') + 1;
	if (at[1] != 'R')
		return file_of(text);
	for (int field = 3; field < STAT_PC; field++)
		at = strchr(at + 1, ' ');
	TEXT_FORMAT(changed, "%.*s %llu%s", (int)(at - text), text, program_counter(atoi(text)),
		    strchr(at + 1, ' '));
	return file_of(changed);
}

static int stat_without_times(const char *path)
{
	char text[1024], *at;

	if (file_read_text(text, sizeof(text), "%s", path) <= 0)
		return -ENOENT;
	at = strrchr(text, ')') + 1;
	for (int field = 2; *at && field <= STAT_SYSTEM_TICKS; at++)
		if (*at == ' ')
			field++;
		else if (field >= STAT_USER_TICKS)
			*at = '0';
	return file_of(text);
}

long __wrap_sys_pread(int fd, void *to, size_t bytes, u64 offset)
{
	char link[32], path[64] = "";
	struct proc_stat stat;
	int tid;

	TEXT_FORMAT(link, "/proc/self/fd/%d", fd);
	if (has("closed-memory") && readlink(link, path, sizeof(path) - 1) > 0 &&
	    text_ends_with(path, "/mem") && (tid = atoi(path + strlen("/proc/"))) != sys_pid() &&
	    !proc_read_stat(tid, tid, &stat) && stat.state != 't')
		return -ESRCH;
	return __real_sys_pread(fd, to, bytes, offset);
}

static int schedstat_in_jiffies(const char *path)
{
	char text[80];

	if (file_read_text(text, sizeof(text), "%s", path) <= 0)
		return -ENOENT;
	TEXT_FORMAT(text, "%llu 0 0\n", strtoull(text, NULL, 10) / STAT_TICK_NS);
	return file_of(text);
}

int __wrap_sys_open(int dir, const char *path, int flags, unsigned mode)
{
	bool jiffies = has("jiffies") && text_ends_with(path, "/schedstat");
	bool missed = has("missed-ticks");
	bool stat = (missed || has("pc-in-stat")) && strstr(path, "/task/") &&
		    text_ends_with(path, "/stat");
	int fd;

	if (has("pc-in-stat") && text_ends_with(path, "/cpu/online"))
		return file_of("0\n");
	if (has("no-loadavg") && !strcmp(path, "/proc/loadavg"))
		return -EACCES;
	if (!jiffies && !stat)
		return __real_sys_open(dir, path, flags, mode);
	in_kernel = true;
	fd = jiffies  ? schedstat_in_jiffies(path)
	     : missed ? stat_without_times(path)
		      : stat_with_pc(path);
	in_kernel = false;
	return fd;
}
