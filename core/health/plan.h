#pragma once

#include "core/event/probe.h"
#include "core/source/source.h"

/*
 * Reports the fault of a planned event, with `when` after the evidence, and puts cpu-clock in its
 * place, which may shorten the plan. Fails where time cannot or may not stand in.
 */
int plan_stand_in(struct source *source, struct planned_event *planned,
		  const struct diagnosis *diagnosis, const char *when, struct err *err);
