#pragma once

#include "core/report/report.h"

struct reading;

/* --since and --until. */
struct span {
	const char *since, *until;
	bool was_cut; /* set by span_load: they left out a part of a profile */
};

/*
 * Adds what lies in the span of the reading's inputs, or else of the session's series up to its file
 * `current` (or NULL, with the reason in `err`). It sets the reading's origin, unless all is from one
 * whole file. Call it only if ENABLED(FEATURE_REPORT_SPAN).
 */
int span_load(struct reading *reading, const char *current, struct report *report, struct err *err);
