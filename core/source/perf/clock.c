//kconfig: config FEATURE_OLD_PERF_CLOCK
//kconfig:	bool "true times of samples before Linux 4.1"
//kconfig:	depends on SOURCE_PERF
//kconfig:	default SET_DEFAULT
//kconfig:	help
//kconfig:	  Without it, samples on those kernels get the time at which they are
//kconfig:	  read. That matters only to the timeline and to generated code.
/* A page fault of our own is a record whose monotonic time is known, on every kernel. */

#include "core/source/perf/clock.h"

#include <sys/mman.h>

#include "core/source/perf/ring.h"
#include "core/sys/clock.h"
#include "core/sys/file.h"
#include "core/sys/memory.h"

int perf_clock_open(struct perf_clock *clock)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_PAGE_FAULTS,
					.sample_period = 1,
					.sample_type = PERF_SAMPLE_TIME,
					.exclude_kernel = 1 };
	int fd = sys_perf_open(&attr, 0, -1, -1), rc = fd;
	void *ring;

	/* The kernel overwrites a ring that is read-only, so this one needs no draining. */
	if (fd >= 0)
		rc = sys_mmap(&ring, 2 * sys_page_size(), PROT_READ, MAP_SHARED, fd, 0);
	if (rc < 0) {
		sys_close(fd);
		return rc;
	}
	*clock = (struct perf_clock){ .ring = ring, .fd = fd };
	perf_clock_tie(clock);
	clock->earlier = clock->latest;
	return 0;
}

void perf_clock_close(struct perf_clock *clock)
{
	if (!clock->ring)
		return;
	sys_munmap(clock->ring, 2 * sys_page_size());
	sys_close(clock->fd);
}

/* The time is the last word of a record. */
static u64 last_fault_time(const struct perf_clock *clock)
{
	u32 page = (u32)sys_page_size();
	struct ring ring = { clock->ring, (u8 *)clock->ring + page, page, 0 };

	return *(const volatile u64 *)ring_peek(&ring, ring_head(&ring) - (u32)sizeof(u64));
}

void perf_clock_tie(struct perf_clock *clock)
{
	struct clock_tie *tie = &clock->latest;
	u64 before, time;
	void *page;

	if (!clock->ring || sys_mmap(&page, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))
		return;
	clock->earlier = *tie;
	before = sys_now();
	(void)*(volatile char *)page;
	time = last_fault_time(clock);
	tie->at_ns = sys_now();
	sys_munmap(page, 1);
	/* An offset that still fits is kept, so that being preempted here does no harm. */
	tie->offset_ns = CLAMP(time + tie->offset_ns, before, tie->at_ns) - time;
}

/* If the clocks parted between two ties, a record from before that falls outside them. */
u64 perf_clock_monotonic(const struct perf_clock *clock, u64 record_time)
{
	u64 time = record_time + clock->latest.offset_ns;

	if (time >= clock->earlier.at_ns && time <= clock->latest.at_ns)
		return time;
	time = record_time + clock->earlier.offset_ns;
	return clock->ring ? MIN(time, clock->latest.at_ns) : time;
}
