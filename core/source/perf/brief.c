//kconfig: config FEATURE_BRIEF_THREADS
//kconfig:	bool "sample threads that live for less than a period"
//kconfig:	depends on SOURCE_PERF
//kconfig:	default SET_DEFAULT
//kconfig:	help
//kconfig:	  Without it, their missing time is only reported, as rate-mismatch.
/*
 * A new thread has a whole period to run before its first sample, so threads that live for less
 * would never be seen. While the target is made of such threads, they inherit shorter periods, and
 * their samples are thinned at random to the rate that was asked for.
 */

#include "core/source/perf/perf.h"
#include "core/sys/clock.h"

#define LEAST_BIRTHS 8 /* to judge their lives by */
#define CROWD 256
#define QUIET_NS (200 * MILLISECOND)
#define PERIODS_A_LIFE 4 /* a life loses half a period */
/* Going further would slow the target by more than it adds to the profile. */
#define MOST_SPEEDUP 4
#define SHORTEST_GAP_NS (250 * MICROSECOND)

static u32 speedup_for(const struct perf_source *perf, u64 life_ns)
{
	u64 shortest = MAX(SHORTEST_GAP_NS, sys_clock_resolution());
	u64 gap = perf_mean_gap_ns(perf);
	u32 speedup = 1;
	u32 most_hz = perf_rate_limit_hz();

	if (most_hz)
		shortest = MAX(shortest, 2 * SECOND / most_hz);
	for (; speedup < MOST_SPEEDUP && gap * PERIODS_A_LIFE > life_ns && gap / 2 >= shortest;
	     gap /= 2)
		speedup *= 2;
	return speedup;
}

/* In a crowd most threads run for a moment only, which hides them just as a brief life does. */
void perf_expect_threads(struct perf_source *perf, u32 threads)
{
	if (threads < CROWD)
		return;
	perf->speedup = speedup_for(perf, 0);
	for (u32 i = 0; i < perf->stream_count; i++)
		perf_draw_periods(perf, &perf->streams[i]);
}

bool perf_follow_births(struct perf_source *perf, u64 now)
{
	u32 before = perf->speedup;
	u64 ran_ns = 0;

	if (perf->source->target->system)
		return false;
	if (perf->births >= LEAST_BIRTHS) {
		perf_read_counters(perf);
		vec_each(&perf->posts, post)
			ran_ns += post->target_ns;
		perf->speedup = speedup_for(perf, (ran_ns - perf->births_ran_ns) / perf->births);
		perf->births_ran_ns = ran_ns;
	} else if (now - perf->births_since_ns >= QUIET_NS) {
		perf->speedup = 1;
	} else {
		return false;
	}
	perf->births = 0;
	perf->births_since_ns = now;
	return perf->speedup != before;
}

u64 perf_thin(struct perf_source *perf, const struct stream *stream, u64 weight)
{
	u64 mean = stream->planned.event.period;

	if (weight >= mean - mean / 3 || !stream->redraws || plan_has_interval(perf->source->plan))
		return weight;
	return random_between(&perf->random, 1, mean) <= weight ? mean : 0;
}
