#pragma once

/*
 * Before Linux 4.1, records carry the scheduler's clock. That has an origin of its own, drifts
 * from the monotonic clock, and on some boards wraps or runs on through a suspend.
 */

#include "core/base/util.h"
#include "core/sys/perf.h"

/* All zeros is a clock that is monotonic already. */
struct perf_clock {
	struct perf_event_mmap_page *ring; /* of this process's page faults */
	int fd;
	struct clock_tie {
		u64 at_ns;
		u64 offset_ns; /* what to add to a record's time, modulo 2^64 */
	} latest, earlier;
};

int perf_clock_open(struct perf_clock *clock); /* returns -errno */
void perf_clock_close(struct perf_clock *clock);
/* Compares the two clocks. Call it between finding new records and asking for their times. */
void perf_clock_tie(struct perf_clock *clock);
u64 perf_clock_monotonic(const struct perf_clock *clock, u64 record_time);
