#pragma once

/* Whether looks keep step with the kernel's tick, at whatever times they were planned. */

#include "core/base/util.h"

#define USUAL_TICKS 7

struct cadence {
	/* For each usual tick: gaps that were planned as no multiple of it, and those that became one. */
	u32 planned_off[USUAL_TICKS], fell_on[USUAL_TICKS];
};

void cadence_note(struct cadence *cadence, u64 planned_gap_ns, u64 real_gap_ns);
u32 cadence_tick_hz(const struct cadence *cadence); /* of the tick that they follow, or 0 */
