#pragma once

#include "core/event/probe.h"
#include "core/source/source.h"

#define STAND_IN_SEQUEL "; sampling on cpu-clock instead"

/*
 * Reports the fault of a planned event and puts cpu-clock in its place, which may shorten the plan.
 * Fails where time cannot or may not stand in, with `when` after the evidence.
 */
int plan_stand_in(struct source *source, struct planned_event *planned,
		  const struct diagnosis *diagnosis, const char *when, struct err *err);
