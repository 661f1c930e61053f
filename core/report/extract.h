#pragma once

/*
 * Copies the samples that a report selects, with their names and times, into a profile of their own.
 * Call these only if ENABLED(FORMAT_OPBOX).
 */

#include "core/report/report.h"

#define EXTRACT_MARK "[extract] " /* starts the settings of such a profile */

/* Zero it, and point a report's `extract` to it. Free it with profile_free. */
struct extract {
	struct profile profile; /* until extract_finish, its times are by the wall clock */
	const char *event;      /* the only one to keep beside the clock, or NULL */
};

/* `counts` and `events` give the report's ids for those of the profile. False for lack of memory. */
bool extract_add(struct report *report, const struct profile *profile,
		 const struct frame_name *names, const u32 *counts, const u32 *events);
void extract_finish(struct report *report);
