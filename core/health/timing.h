#pragma once

/* The kernel's ticks and timers, and the findings about them. */

#include "core/profile/findings.h"

/*
 * How long /proc/stat says that each CPU below `count` was busy, as top would show it. The entry
 * of an offline CPU is left alone. False without /proc.
 */
bool ticks_read_busy(u64 *busy_ns, u32 count);

/* Adds low-res-timer and returns the tick's length, or returns 0 where timers are fine. */
u32 report_low_res_timer(struct findings *findings);
/* Adds rate-mismatch unless the samples that came are near to those that were due. */
void report_rate(struct findings *findings, const char *event, u64 came, u64 fewest_due,
		 u64 most_due);
void report_ticks(struct findings *findings, u32 cpu, int tick_percent, int true_percent);
