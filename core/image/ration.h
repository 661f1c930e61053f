#pragma once

/* Holds work that comes again and again to a share of one CPU, by resting after each round. */

#include "core/base/util.h"

/* All zeros is one that may begin at once. */
struct ration {
	u64 rests_until_ns;
	u64 began_ns; /* by the CPU's clock */
};

bool ration_begin(struct ration *ration, bool is_urgent);
/* The work is to take 1 part in `parts` of the time. */
void ration_end(struct ration *ration, u32 parts);
/* The same, but up to so much earlier rest counts. */
void ration_end_with_savings(struct ration *ration, u32 parts, u64 most_ns);
