#pragma once

/* Use of the CPU by the kernel's tick accounting, which is what other tops show. */

#include "core/base/table.h"

struct tick_row {
	struct tick_key {
		i32 pid, tid; /* a thread; with tid 0 a process; with pid 0 the CPU numbered tid */
	} key;
	u64 busy_ns;
	double percent; /* of one CPU since the reading before; NaN without one */
};

typedef TABLE(struct tick_row) tick_table;

struct ticks {
	tick_table now, before;
	u64 now_ns, before_ns;
};

/* Starts a new reading, with every CPU in it. A task is in it only if it is added. */
void ticks_read(struct ticks *ticks);
void ticks_add_task(struct ticks *ticks, i32 pid, i32 tid);
double ticks_percent(const struct ticks *ticks, i32 pid, i32 tid); /* or NaN */
/* The most that rounding to whole ticks can move a percentage, in points. */
double ticks_error(const struct ticks *ticks);
void ticks_free(struct ticks *ticks);
