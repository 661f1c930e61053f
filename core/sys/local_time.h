#pragma once

#include <time.h>

#include "core/sys/types.h"

/* The calendar, in the zone of TZ or /etc/localtime. Moments are nanoseconds since 1970. */
struct tm sys_local_time(u64 moment);
/* Brings the parts into their ranges, as mktime does. False for a moment before 1970. */
bool sys_moment_of(struct tm *parts, bool utc, u64 *moment);
