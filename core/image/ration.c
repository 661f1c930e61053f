#include "core/image/ration.h"

#include "core/sys/clock.h"

static u64 cpu_time(void)
{
	u64 used = sys_clock(CLOCK_PROCESS_CPUTIME_ID);

	return used ? used : sys_now();
}

bool ration_begin(struct ration *ration, bool is_urgent)
{
	if (!is_urgent && sys_now() < ration->rests_until_ns)
		return false;
	ration->began_ns = cpu_time();
	return true;
}

void ration_end_with_savings(struct ration *ration, u32 parts, u64 most_ns)
{
	u64 now = sys_now(), earliest = ration->rests_until_ns ? now - MIN(now, most_ns) : now;

	ration->rests_until_ns =
		MAX(ration->rests_until_ns, earliest) + (cpu_time() - ration->began_ns) * parts;
}

void ration_end(struct ration *ration, u32 parts)
{
	ration_end_with_savings(ration, parts, 0);
}
