#include "core/sys/clock.h"

#include <sys/timerfd.h>
#include <unistd.h>

static u64 nanoseconds(const struct timespec *time)
{
	return (u64)time->tv_sec * SECOND + (u64)time->tv_nsec;
}

u64 sys_clock(clockid_t clock)
{
	struct timespec time;

	return clock_gettime(clock, &time) ? 0 : nanoseconds(&time);
}

u64 sys_clock_resolution(void)
{
	struct timespec time;

	return clock_getres(CLOCK_MONOTONIC, &time) ? 0 : nanoseconds(&time);
}

u64 sys_tick_ns(void)
{
	struct timespec length;

	return clock_getres(CLOCK_MONOTONIC_COARSE, &length) ? 0 : nanoseconds(&length);
}

void sys_sleep(u64 ns)
{
	struct timespec time = { .tv_sec = (time_t)(ns / SECOND), .tv_nsec = (long)(ns % SECOND) };

	nanosleep(&time, NULL);
}

int sys_watch_wall_clock(void)
{
	const struct itimerspec never = { .it_value.tv_sec = INT32_MAX };
	int fd = (int)sys_result(timerfd_create(CLOCK_REALTIME, TFD_NONBLOCK | TFD_CLOEXEC)), rc;

	if (fd < 0)
		return fd;
	rc = (int)sys_result(
		timerfd_settime(fd, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &never, NULL));
	if (rc)
		close(fd);
	return rc ? rc : fd;
}
