#include "core/store/anchor.h"

#include <stdlib.h>

#include "core/base/file.h"
#include "core/base/parse.h"
#include "core/sys/clock.h"

#define LEAST_STEP_NS (25 * MILLISECOND) /* /proc/uptime counts in steps of 10 ms */
#define LONGEST_READING_NS (5 * MILLISECOND)

struct clocks {
	u64 monotonic, boot, wall;
};

/* Before Linux 2.6.39 only /proc tells the time since boot with suspends counted in. */
static u64 boot_clock(void)
{
	u64 ns = sys_clock(CLOCK_BOOTTIME), seconds, hundredths;
	char text[48];
	const char *at = text;

	if (ns || file_read_text(text, sizeof(text), "/proc/uptime") < 0 ||
	    !scan_u64(&at, 10, &seconds) || *at++ != '.' || !scan_u64(&at, 10, &hundredths))
		return ns;
	return seconds * SECOND + hundredths * 10 * MILLISECOND;
}

/* False if the readings are not of one moment. */
static bool read_clocks(struct clocks *now)
{
	now->monotonic = sys_now();
	now->boot = boot_clock();
	now->wall = sys_clock(CLOCK_REALTIME);
	return sys_now() - now->monotonic < LONGEST_READING_NS;
}

void anchor_begin(struct anchor *anchor, struct profile_run *run, u64 began_ns)
{
	struct clocks now;
	u64 since;

	for (u32 tries = 3; !read_clocks(&now) && tries;)
		tries--;
	since = now.monotonic - began_ns;
	anchor->zero_ns = began_ns;
	run->start_ns = now.wall - MIN(since, now.wall);
	run->boot_ns = now.boot - MIN(since, now.boot);
}

static bool differ(u64 first, u64 second)
{
	return llabs((i64)(first - second)) >= (i64)LEAST_STEP_NS;
}

bool anchor_follow(struct anchor *anchor, struct profile_run *run)
{
	struct clocks now;
	u64 passed, start;
	bool slept, stepped;

	if (!read_clocks(&now))
		return false;
	passed = now.monotonic - anchor->zero_ns;
	slept = run->boot_ns && now.boot > run->boot_ns + passed + LEAST_STEP_NS;
	if (slept) {
		run->paused_ns += now.boot - run->boot_ns - passed;
		passed = now.boot - run->boot_ns;
		anchor->zero_ns = now.monotonic - passed;
	}
	start = now.wall - MIN(passed, now.wall);
	stepped = differ(start, run->start_ns);
	if (stepped)
		run->start_ns = start;
	return slept || stepped;
}
