#pragma once

/*
 * The events behind --off-cpu. Beside each post they have a ring for switches and wakes, which must
 * all be read, and one for stacks, which may overflow at no loss. Call these only if ENABLED(WAITS).
 */

#include "core/source/perf/perf.h"

/* Before the posts' own rings, which take what locked memory is left. Sets perf->switches. */
int switches_open(struct perf_source *perf, struct err *err);
void switches_close(struct perf_source *perf);
void switches_begin(struct perf_source *perf); /* once the tasks are known */

/* These are only for a source that has `switches`. */
u32 switches_descriptors(const struct switches *switches); /* for each thread and post */
int switches_add_fds(struct perf_source *perf);
int switches_watch(struct perf_source *perf, u32 post, i32 tid); /* returns -errno */
void switches_unwatch(struct switches *switches, u32 post);      /* NONE for all */
void switches_look_ahead(struct switches *switches);             /* at the start of a drain */
void switches_take_until(struct perf_source *perf, u64 time_ns);
void switches_shift(struct perf_source *perf, u64 now); /* at its end */
