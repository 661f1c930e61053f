#pragma once

/* The kernel's ticks and timers, and the findings about them. */

#include "core/profile/findings.h"
#include "core/task/proc.h"

/* A clock also counts the switches to and from the target, in which its timer is off. */
#define CLOCK_PRECISION 8
#define LATE_ADVICE "Interrupts came late or were masked; try a lower -F."
#define THROTTLE_ADVICE "Raise kernel.perf_event_max_sample_rate, or lower -F."

/*
 * What /proc/stat says of each CPU below `count`, as top would show it. The entry of an offline
 * CPU is left alone. False without /proc.
 */
bool ticks_read_cpus(struct cpu_ticks *cpus, u32 count);

/* Adds low-res-timer and returns the tick's length, or returns 0 where timers are fine. */
u32 report_low_res_timer(struct findings *findings);
void report_shortfall(struct findings *findings, const char *event, u64 came, u64 due,
		      const char *advice);
void report_ticks(struct findings *findings, u32 cpu, int tick_percent, int true_percent);
