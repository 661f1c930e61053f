#pragma once

/*
 * Labels that tell apart the functions of one name in one image: work(int) and work(double), or
 * helper [a.c] and helper [b.c]. Call these only if ENABLED(FEATURE_NAMESAKES).
 */

#include "core/report/report.h"

/* Call it when the profiles of a side have been added. False for lack of memory. */
bool namesakes_label(struct report *report);
/* A string, or 0 for a function that needs no more than its name. */
u32 namesake_label(const struct report *report, const struct place_key *place);
