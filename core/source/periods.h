#pragma once

/* Sampling periods that do not lock onto a workload. docs/sampling.md explains the method. */

#include "core/base/random.h"

/* Two periods whose rates average to that of `mean`. For a clock they are nanoseconds. */
void periods_draw_pair(struct random *random, u64 mean, bool is_clock, u64 pair[2]);
/* One period within 4% of `mean`, for when there are no descriptors to spare for a pair. */
u64 periods_draw_near(struct random *random, u64 mean);
