#pragma once

/*
 * Ties the monotonic clock of samples to a run's own time, which goes on through a suspend, and
 * the run's start to the wall clock, which may be set at any moment.
 */

#include "core/profile/profile.h"

struct anchor {
	u64 zero_ns; /* the monotonic time that is the run's start; a suspend moves it back */
};

void anchor_begin(struct anchor *anchor, struct profile_run *run, u64 began_ns);
/* Follows a suspend or a step of the wall clock, and returns whether there was one. */
bool anchor_follow(struct anchor *anchor, struct profile_run *run);

static inline u64 anchor_run_time(const struct anchor *anchor, u64 monotonic_ns)
{
	i64 time = (i64)(monotonic_ns - anchor->zero_ns);

	return (u64)MAX(time, 0);
}
