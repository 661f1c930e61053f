//build: SOURCE_PERF
/*
 * A new thread has a whole period to run before its first sample, so the code of threads that live
 * for less would never be seen. While the target has many such threads, they inherit shorter
 * periods, and their samples are thinned at random to the rate that was asked for.
 */

#include "core/source/perf/perf.h"
#include "core/sys/clock.h"

#define LEAST_BRIEFS 8
#define CROWD 256
#define QUIET_NS (200 * MILLISECOND)
#define PERIODS_A_BRIEF 16 /* each hides about half a period of the target's time */
/* Going further would slow the target by more than it adds to the profile. */
#define MOST_SPEEDUP 4
#define SHORTEST_GAP_NS (250 * MICROSECOND)

static u32 speedup_for(const struct perf_source *perf, u64 ran_ns_a_brief)
{
	u32 tick = (u32)sys_clock_resolution(), shortest = MAX((u32)SHORTEST_GAP_NS, tick);
	u64 gap = perf_mean_gap_ns(perf);
	u32 speedup = 1;
	u32 most_hz = perf_rate_limit_hz();

	if (most_hz)
		shortest = MAX(shortest, (u32)(2 * SECOND) / most_hz);
	for (; speedup < MOST_SPEEDUP && gap * PERIODS_A_BRIEF > ran_ns_a_brief &&
	       gap / 2 >= shortest;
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

bool perf_follow_lives(struct perf_source *perf, u64 now)
{
	u32 before = perf->speedup;

	if (perf->briefs < LEAST_BRIEFS && now - perf->briefs_since_ns < QUIET_NS)
		return false;
	perf->speedup = 1;
	if (perf->briefs >= LEAST_BRIEFS)
		perf->speedup = speedup_for(perf, (perf_busy_ns(perf) - perf->briefs_ran_ns) /
							  perf->briefs);
	perf->briefs = 0;
	perf->briefs_since_ns = now;
	perf->briefs_ran_ns = perf_busy_ns(perf);
	return perf->speedup != before;
}

/* One instant is drawn in each mean period, so totals stay close and no rhythm is favoured. */
u64 perf_thin(struct perf_source *perf, struct stream *stream, u64 weight)
{
	u64 mean = stream->planned.event.period, drawn;

	if (weight >= mean - mean / 3)
		return weight;
	stream->to_drawn -= (i64)weight;
	if (stream->to_drawn > 0)
		return 0;
	drawn = random_between(&perf->random, 1, mean);
	stream->to_drawn += (i64)(stream->after_drawn + drawn);
	stream->after_drawn = mean - drawn;
	return mean;
}
