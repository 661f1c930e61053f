#pragma once

/* perf_event as an older kernel has it. A version is written as 20632 for 2.6.32, 31600 for 3.16. */

#include "core/sys/perf.h"

/* The -errno with which that kernel refuses the call, or 0. */
int old_perf_refusal(int version, const struct perf_event_attr *attr, int pid, int cpu);
/* What to ask of this kernel, so that it behaves as that one would. */
struct perf_event_attr old_perf_imitation(int version, const struct perf_event_attr *attr, int cpu);
int old_perf_ioctl_refusal(int version, unsigned long request);
