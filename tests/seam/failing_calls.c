/*
 * Makes one system call or allocation fail. A call is known by its name and its last few callers,
 * which stay the same from run to run where the count of calls does not.
 *
 *	$FAULT_LOG    a file that gets a line for each distinct call, or for the one that failed
 *	$FAULT_AT     such a line: that call fails, the first time it is made
 *	$FAULT_LASTS  if set, so does every later call of the same name
 *
 * Descriptors that are still open at the end, and the background collector's leaks, are reported
 * where the sanitizers report.
 */

#include <sanitizer/common_interface_defs.h>
#include <sanitizer/lsan_interface.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>

#include "core/sys/file.h"
#include "core/sys/memory.h"
#include "core/sys/perf.h"
#include "core/sys/process.h"

#define CALLERS 3
#define MAX_SITES 8192
#define MAX_FDS 1024

extern const char __executable_start[], __etext[]; /* NOLINT: the linker's names */

static const char *broken;
static bool is_open[MAX_FDS];

static void log_line(const char *line)
{
	const char *path = getenv("FAULT_LOG");
	int fd = path ? open(path, O_WRONLY | O_APPEND | O_CREAT, 0600) : -1;

	if (fd >= 0) {
		dprintf(fd, "%s\n", line);
		close(fd);
	}
}

static bool is_new(const char *line)
{
	static u64 seen[MAX_SITES];
	u64 hash = 1;
	u32 slot;

	while (*line)
		hash = (hash ^ (u8)*line++) * 0x100000001b3ULL;
	for (slot = hash % MAX_SITES; seen[slot]; slot = (slot + 1) % MAX_SITES)
		if (seen[slot] == hash)
			return false;
	seen[slot] = hash;
	return true;
}

__attribute__((no_sanitize("address"))) static bool fails(const char *name, void **frame)
{
	const char *wanted = getenv("FAULT_AT");
	char line[128];
	int length;

	if (broken)
		return getenv("FAULT_LASTS") && !strcmp(broken, name);
	length = snprintf(line, sizeof(line), "%s", name);
	for (u32 i = 0; i < CALLERS; i++, frame = frame[0]) {
		const char *caller = frame[1];

		if (caller < __executable_start || caller >= __etext)
			break;
		length += snprintf(line + length, sizeof(line) - (size_t)length, " %#tx",
				   caller - __executable_start - 1);
	}
	if (wanted && !strcmp(wanted, line))
		broken = name;
	if (wanted ? broken != NULL : is_new(line))
		log_line(line);
	return broken;
}

static int opened(int fd)
{
	if (fd > STDERR_FILENO && fd < MAX_FDS)
		is_open[fd] = true;
	return fd;
}

#define FAILS(name) fails(#name, __builtin_frame_address(0))
#define WRAP_AS(type, name, failure, parameters, call)                                             \
	type __real_sys_##name parameters;                                                         \
	type __wrap_sys_##name parameters                                                          \
	{                                                                                          \
		return FAILS(name) ? (failure) : (call);                                           \
	}
#define WRAP(type, name, failure, parameters, arguments)                                           \
	WRAP_AS(type, name, failure, parameters, __real_sys_##name arguments)

/* clang-format off */
WRAP(void *, alloc, NULL, (size_t a), (a))
WRAP(void *, realloc, NULL, (void *a, size_t b), (a, b))
WRAP(int, mmap, -ENOMEM, (void **a, size_t b, int c, int d, int e, u64 f), (a, b, c, d, e, f))
WRAP_AS(int, open, -EMFILE, (int a, const char *b, int c, unsigned d),
	opened(__real_sys_open(a, b, c, d)))
WRAP_AS(int, perf_open, -EMFILE, (struct perf_event_attr *a, int b, int c, int d),
	opened(__real_sys_perf_open(a, b, c, d)))
WRAP(long, read, -EIO, (int a, void *b, size_t c), (a, b, c))
WRAP(long, pread, -EIO, (int a, void *b, size_t c, u64 d), (a, b, c, d))
WRAP(int, seek, -EIO, (int a, u64 b), (a, b))
WRAP(int, seek_data, -EIO, (int a, u64 b, u64 *c), (a, b, c))
WRAP(int, reserve, -ENOSPC, (int a, u64 b, u64 c), (a, b, c))
WRAP(int, truncate, -EIO, (int a, u64 b), (a, b))
WRAP(int, fsync, -EIO, (int a), (a))
WRAP(int, fstat, -EIO, (int a, struct stat *b), (a, b))
WRAP(int, stat, -EIO, (int a, const char *b, struct stat *c, int d), (a, b, c, d))
WRAP(int, access, -EIO, (const char *a, int b), (a, b))
WRAP(int, rename, -EIO, (int a, const char *b, int c, const char *d), (a, b, c, d))
WRAP(int, unlink, -EIO, (int a, const char *b, int c), (a, b, c))
WRAP(int, mkdir, -ENOSPC, (int a, const char *b, unsigned c), (a, b, c))
WRAP(int, symlink, -ENOSPC, (const char *a, const char *b), (a, b))
WRAP(int, readlink, (*b = 0, -EIO), (const char *a, char *b, size_t c), (a, b, c))
WRAP(int, readlink_at, (*c = 0, -EIO), (int a, const char *b, char *c, size_t d), (a, b, c, d))
WRAP(int, realpath, -EIO, (const char *a, char *b), (a, b))
WRAP(int, chdir, -EIO, (const char *a), (a))
WRAP(int, getdents, -EIO, (int a, void *b, size_t c), (a, b, c))
WRAP(int, pipe, -EMFILE, (int a[2], int b), (a, b))
WRAP(int, dup2, -EMFILE, (int a, int b), (a, b))
WRAP(int, fcntl, -ENOMEM, (int a, int b, unsigned long c), (a, b, c))
WRAP(int, ioctl, -EIO, (int a, unsigned long b, unsigned long c), (a, b, c))
WRAP(int, poll, -ENOMEM, (struct pollfd *a, size_t b, int c), (a, b, c))
WRAP(int, watch_wall_clock, -EMFILE, (void), ())
WRAP(long, read_process, -EPERM, (int a, u64 b, void *c, size_t d), (a, b, c, d))
WRAP(int, fork, -ENOMEM, (void), ())
WRAP(int, exec, -ENOMEM, (char *const *a), (a))
WRAP(int, wait, -ECHILD, (int a, int *b, int c, struct rusage *d), (a, b, c, d))
WRAP(int, adopt_orphans, -EINVAL, (void), ())
WRAP(int, ended_child, -ECHILD, (void), ())
WRAP(int, kill, -EPERM, (int a, int b), (a, b))
WRAP(int, setsid, -EPERM, (void), ())
WRAP(int, uname, -EPERM, (struct utsname *a), (a))
WRAP(int, get_limit, -EPERM, (int a, struct rlimit *b), (a, b))
WRAP(int, set_limit, -EPERM, (int a, const struct rlimit *b), (a, b))
WRAP(int, get_affinity, -ENOMEM, (int a, unsigned long *b, size_t c), (a, b, c))
WRAP(int, set_affinity, -ENOMEM, (int a, const unsigned long *b, size_t c), (a, b, c))
WRAP(int, set_realtime, -EPERM, (int a), (a))
WRAP(int, children_usage, -EPERM, (struct rusage *a), (a))
WRAP(int, ptrace_within, -EPERM, (int a, int b, u32 c), (a, b, c))
WRAP(int, signal_thread, -EPERM, (int a, int b, int c), (a, b, c))
/* clang-format on */

/* Standard error keeps working, so that the message can be judged. */
long __real_sys_write(int fd, const void *from, size_t bytes);
long __wrap_sys_write(int fd, const void *from, size_t bytes)
{
	return fd != STDERR_FILENO && FAILS(write) ? -ENOSPC : __real_sys_write(fd, from, bytes);
}

/* The kernel never refuses to let a stopped thread go, unless that thread has died. */
int __real_sys_ptrace(int request, int tid, unsigned long address, unsigned long data);
int __wrap_sys_ptrace(int request, int tid, unsigned long address, unsigned long data)
{
	if (request != PTRACE_DETACH && request != PTRACE_CONT && FAILS(ptrace))
		return -EPERM;
	return __real_sys_ptrace(request, tid, address, data);
}

void __real_sys_close(int fd);
void __wrap_sys_close(int fd)
{
	if (fd >= 0 && fd < MAX_FDS)
		is_open[fd] = false;
	__real_sys_close(fd);
}

__attribute__((destructor)) static void report_open_descriptors(void)
{
	for (int fd = 0; fd < MAX_FDS; fd++) {
		char path[64], line[256] = "descriptor left open: ";

		snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
		if (is_open[fd] && readlink(path, strchr(line, 0), 200) > 0)
			__sanitizer_report_error_summary(line);
	}
}

_Noreturn void __real_sys_exit(int status);
_Noreturn void __wrap_sys_exit(int status)
{
	if (getsid(0) == getpid()) { /* the background collector, and no other child */
		report_open_descriptors();
		__lsan_do_recoverable_leak_check();
	}
	__real_sys_exit(status);
}
