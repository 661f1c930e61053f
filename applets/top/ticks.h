#pragma once

/* Use of the CPU by the kernel's tick accounting, which is what other tops show. */

#include "core/base/table.h"

struct tick_row {
	struct tick_key {
		i32 pid, tid; /* a thread; with tid 0 a process; with pid 0 the CPU numbered tid */
	} key;
	bool is_wanted; /* since the last interval ended */
	u64 busy_ns;
	double percent; /* of one CPU in the last interval, or NaN */
};

struct ticks {
	TABLE(struct tick_row) rows;
	u64 began_ns;
	double error; /* the most that rounding to whole ticks can move a percentage, in points */
};

/* CPUs are always followed; a task is, for the interval after this call. */
void ticks_follow(struct ticks *ticks, i32 pid, i32 tid);
void ticks_begin_interval(struct ticks *ticks);
void ticks_end_interval(struct ticks *ticks);                      /* and begins the next */
double ticks_percent(const struct ticks *ticks, i32 pid, i32 tid); /* or NaN */
