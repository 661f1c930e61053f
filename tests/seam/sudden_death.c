/* Once SIGTERM has come, kills the process before step $DIE_AT_STEP of its work on files. */

#include <stdlib.h>

#include "core/sys/file.h"
#include "core/sys/signal.h"

int __real_sys_stop_take(void);
long __real_sys_write(int fd, const void *from, size_t bytes);
int __real_sys_fsync(int fd);
int __real_sys_rename(int from_dir, const char *from, int to_dir, const char *to);

static long steps_left;

static void step(void)
{
	if (steps_left && !--steps_left)
		raise(SIGKILL);
}

int __wrap_sys_stop_take(void)
{
	const char *wanted = getenv("DIE_AT_STEP");
	int signal = __real_sys_stop_take();

	if (signal == SIGTERM && wanted)
		steps_left = strtol(wanted, NULL, 10);
	return signal;
}

/* Each write is two steps, so that it can be torn. */
long __wrap_sys_write(int fd, const void *from, size_t bytes)
{
	long done;

	step();
	done = __real_sys_write(fd, from, steps_left == 1 ? bytes / 2 : bytes);
	step();
	return done;
}

int __wrap_sys_fsync(int fd)
{
	step();
	return __real_sys_fsync(fd);
}

int __wrap_sys_rename(int from_dir, const char *from, int to_dir, const char *to)
{
	step();
	return __real_sys_rename(from_dir, from, to_dir, to);
}
