#pragma once

/* The checks before and during a recording. Their findings go to the source's profile. */

#include "core/source/source.h"

/*
 * Fills source->plan's events from the request, before the source is opened: parses them, proves
 * on each kind of CPU that they advance and interrupt, and substitutes or refuses. The collector
 * has set the rest of the plan; with max_gap_ns it wants cpu-clock at the mean gap.
 */
int health_plan(struct source *source, const struct recording *request, struct err *err);

/* Under --strict, fails on a finding that can move a share by more than its margin. */
int health_enforce(const struct source *source, struct err *err);

enum watch_step {
	WATCH_CONTINUE,
	WATCH_RESTART, /* the collector restarts the source, with the plan as it now is */
	WATCH_GIVE_UP, /* nothing can stand in, or --strict forbids it; `err` says why */
};

struct watchdog;

struct watchdog *watchdog_new(struct source *source); /* just after the source has opened */
/* Called about once a second, just after a drain; at least half a second apart. */
enum watch_step watchdog_check(struct watchdog *watchdog, struct err *err);
/* The restart failed, with `cause`. Answers with another plan, or gives up. */
enum watch_step watchdog_restart_failed(struct watchdog *watchdog, struct err *cause);
/* Judges the segment, at a dump and at its end: few-samples, idle-target, rates and ticks. */
void watchdog_judge(struct watchdog *watchdog);
/* Makes sure that a count of 0 samples has a finding beside it; each check does this too. */
void watchdog_explain(const struct watchdog *watchdog);
/* From now on, it and its source, which must be open, judge only what is new. */
void watchdog_begin_segment(struct watchdog *watchdog);
void watchdog_free(struct watchdog *watchdog); /* takes NULL */
