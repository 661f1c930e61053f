#include "core/sys/process.h"

#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined(__mips__) && !defined(__mips64)
#define NO_LIMIT LONG_MAX /* more would count as raising the limit, which only root may */
#else
#define NO_LIMIT ULONG_MAX
#endif

static struct rlimit inherited_space; /* zero until sys_limit_memory */

int sys_fork(void)
{
	/* With one thread there is no use for the locks and handlers that fork brings along. */
	return (int)sys_result(_Fork());
}

int sys_exec(char *const *argv)
{
	if (sys_memory_is_limited())
		sys_set_limit(RLIMIT_AS, &inherited_space);
	return (int)sys_result(execvp(argv[0], argv));
}

void sys_exit(int status)
{
	_exit(status);
}

int sys_wait(int pid, int *status, int flags, struct rusage *usage)
{
	return (int)sys_result(wait4(pid, status, flags, usage));
}

int sys_kill(int pid, int signal)
{
	return (int)sys_result(kill(pid, signal));
}

int sys_setsid(void)
{
	return (int)sys_result(setsid());
}

int sys_pid(void)
{
	return getpid();
}

u32 sys_user(void)
{
	return geteuid();
}

const char *sys_env(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

int sys_uname(struct utsname *name)
{
	return (int)sys_result(uname(name));
}

int sys_get_limit(int resource, struct rlimit *limit)
{
	return (int)sys_result(getrlimit(resource, limit));
}

static unsigned long narrow_limit(rlim_t limit)
{
	return limit < NO_LIMIT ? (unsigned long)limit : NO_LIMIT;
}

int sys_set_limit(int resource, const struct rlimit *limit)
{
	/* musl's setrlimit brings along its machinery for threads. */
	unsigned long words[2] = { narrow_limit(limit->rlim_cur), narrow_limit(limit->rlim_max) };

	return (int)sys_result(syscall(SYS_setrlimit, resource, words));
}

void sys_limit_memory(u64 bytes)
{
	if (!sys_get_limit(RLIMIT_AS, &inherited_space) && bytes < inherited_space.rlim_cur)
		sys_set_limit(RLIMIT_AS, &(struct rlimit){ bytes, inherited_space.rlim_max });
}

bool sys_memory_is_limited(void)
{
	return inherited_space.rlim_cur;
}

int sys_get_affinity(int pid, unsigned long *mask, size_t bytes)
{
	return (int)sys_result(syscall(SYS_sched_getaffinity, pid, bytes, mask));
}

int sys_set_affinity(int pid, const unsigned long *mask, size_t bytes)
{
	return (int)sys_result(syscall(SYS_sched_setaffinity, pid, bytes, mask));
}

int sys_set_realtime(int priority)
{
	struct sched_param param = { .sched_priority = priority };

	/* musl's sched_setscheduler always fails, as POSIX wants it to cover all threads. */
	return (int)sys_result(syscall(SYS_sched_setscheduler, 0, SCHED_FIFO, &param));
}
