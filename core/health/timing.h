#pragma once

/* The kernel's ticks and timers, and the findings about them. */

#include "core/profile/findings.h"
#include "core/task/proc.h"

/*
 * What /proc/stat says of each CPU below `count`, as top would show it. The entry of an offline
 * CPU is left alone. False without /proc.
 */
bool ticks_read_cpus(struct cpu_ticks *cpus, u32 count);

/* Adds low-res-timer and returns the tick's length, or returns 0 where timers are fine. */
u32 report_low_res_timer(struct findings *findings);
/*
 * Adds rate-mismatch unless the samples that came are near to those that were due. A loss
 * `in_bursts` is not spread evenly over the code, so it is a warning even then.
 */
void report_rate(struct findings *findings, const char *event, u64 came, u64 fewest_due,
		 u64 most_due, bool in_bursts);
void report_ticks(struct findings *findings, u32 cpu, int tick_percent, int true_percent);
