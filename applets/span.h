#pragma once

#include "core/report/report.h"

/* --since and --until. */
struct span {
	const char *since, *until;
};

/*
 * Adds those of the inputs, or else of the session's series, that overlap the span, and says which
 * in `origin`. Call it only if ENABLED(FEATURE_ROTATE).
 */
int span_load(const struct span *span, const word_list *inputs, const char *session_dir,
	      struct report *report, char *origin, size_t size, struct err *err);
