#pragma once

/* All that doctor finds out about this device. It changes no setting and leaves no file. */

#include "core/health/plan.h"
#include "core/sys/process.h"

enum answer { ANSWER_UNKNOWN, ANSWER_NO, ANSWER_YES };

struct pmu_survey {
	const struct pmu *kind;
	struct cpuset cpus;
	bool present;
	enum answer counts, interrupts, mode_filter;
	u32 counters; /* that advance at the same time */
};

struct timer_survey {
	u64 resolution_ns;
	u64 tick_ns; /* 0 when unknown */
	char clocksource[32];
	u32 samples, samples_due; /* on cpu-clock; both 0 when it cannot be opened */
	/* Of work that keeps step with the tick; both 0 when that could not be tried. */
	u32 true_percent, tick_percent;
};

struct survey {
	struct utsname system;
	struct machine machine;
	struct cpuset online;
	char paranoid[16];  /* "" when the kernel has no such setting */
	const char *source; /* NULL when nothing can be sampled */
	char event[64];
	struct err refusal;        /* why perf_event, or any source, cannot be used; else "" */
	struct err system_refusal; /* why the whole system cannot be sampled; else "" */
	struct pmu_survey pmus[MAX_PMUS];
	u32 pmu_count;
	struct timer_survey timers;
	bool kernel_symbols;
	struct findings findings;
};

void survey_device(struct survey *survey); /* free its findings afterwards */
/* Runs on the CPU that this process is bound to. */
void survey_timers(struct survey *survey, u32 cpu);
