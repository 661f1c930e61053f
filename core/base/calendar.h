#pragma once

/* Moments of the wall clock, in nanoseconds since 1970, as people write them in local time. */

#include "core/base/util.h"

/*
 * Takes 2026-03-01, that with " 03:00[:00]" or "T03:00[:00][Z]", @SECONDS, "now", a time ago such as
 * 2h, and a time of day. That last is the first such moment after `after`, or for 0 the latest one.
 */
bool calendar_parse(const char *text, u64 now, u64 after, u64 *moment);

#define CALENDAR_BYTES 24
const char *calendar_format(char text[CALENDAR_BYTES], u64 moment); /* 2026-03-01 03:00:00 */
