#pragma once

/*
 * Adds to a report what a catalog's profiles hold of a span of the wall clock. Call this only if
 * ENABLED(FEATURE_REPORT_SPAN).
 */

#include "core/report/catalog.h"
#include "core/report/report.h"

#define WHOLE_WINDOW ((struct time_span){ 0, UINT64_MAX })

struct window {
	struct time_span asked;
	bool is_dated;   /* it was not given as offsets, so a wrong clock matters */
	bool is_session; /* the catalog is in the order of writing */

	/* The results: */
	u32 files;              /* that overlap it */
	bool has_samples;       /* any of those */
	bool was_cut;           /* samples of those were left out */
	u64 zero_ns;            /* the start of the recording that they belong to */
	struct time_span timed; /* from their first time of a sample to the last, or empty */
};

/* A report that wants moments gets only the samples that have times. It may get no profile. */
int window_add(struct window *window, struct catalog *catalog, struct report *report,
	       struct err *err);
