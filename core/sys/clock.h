#pragma once

#include <time.h>

#include "core/sys/types.h"

#define MICROSECOND 1000ULL
#define MILLISECOND 1000000ULL
#define SECOND 1000000000ULL

/* All times are nanoseconds. */
u64 sys_clock(clockid_t clock); /* 0 when the kernel lacks that clock */
u64 sys_clock_resolution(void); /* of timers: the tick's length without high-resolution ones */
u64 sys_tick_ns(void);          /* 0 before Linux 2.6.32 */
void sys_sleep(u64 ns);         /* a signal ends it early */
/* A descriptor that can be read after each suspend or step of the wall clock (Linux 3.0). */
int sys_watch_wall_clock(void);

static inline u64 sys_now(void)
{
	return sys_clock(CLOCK_MONOTONIC);
}
