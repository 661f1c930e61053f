#include "core/sys/local_time.h"

#include "core/sys/clock.h"

struct tm sys_local_time(u64 moment)
{
	time_t seconds = (time_t)(moment / SECOND);
	struct tm parts = { 0 };

	localtime_r(&seconds, &parts);
	return parts;
}

bool sys_moment_of(struct tm *parts, bool utc, u64 *moment)
{
	time_t seconds;

	parts->tm_isdst = -1;
	seconds = utc ? timegm(parts) : mktime(parts);
	*moment = (u64)seconds * SECOND;
	return seconds >= 0;
}
