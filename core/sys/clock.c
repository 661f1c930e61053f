#include "core/sys/clock.h"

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

void sys_sleep(u64 ns)
{
	struct timespec time = { .tv_sec = (time_t)(ns / SECOND), .tv_nsec = (long)(ns % SECOND) };

	nanosleep(&time, NULL);
}
