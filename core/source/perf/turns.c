//build: SOURCE_PERF
/*
 * Keeps the samples out of step with the workload. A change of period does not reach the threads
 * that inherited an event, but enabling and disabling do, and a disabled lane keeps what is left of
 * its period. So two lanes take turns of random length, and each turn starts at a random phase.
 */

#include "core/source/perf/perf.h"
#include "core/source/periods.h"
#include "core/sys/clock.h"

#define SAMPLES_A_TURN 48
#define SHORTEST_TURN_NS (40 * MILLISECOND)
#define LONGEST_BUSY_TURN_NS (400 * MILLISECOND)
/* A target may be slow to start, and some of its files can be opened only while it lives. */
#define WARY_NS (500 * MILLISECOND)
#define TURNS_A_RUN 64 /* a longer run can afford longer turns */
#define TURN_COST_SHARE 200
/* A new period discards the running one, so a lane must have earned it. */
#define SAMPLES_BEFORE_REDRAW 24
#define RATE_WINDOW_NS (100 * MILLISECOND)
#define SHORTEST_PMU_PERIOD 100
#define SHORTEST_CYCLES_PERIOD 10000

void perf_draw_periods(struct perf_source *perf, struct stream *stream)
{
	const struct event *event = &stream->planned.event;
	u64 mean =
		stream->redraws
			? MAX(event->period * WHOLE_RATE / perf_thinning(perf) / perf->speedup, 1)
			: event->period;

	if (perf->source->plan->fixed_period || stream_takes_all(stream))
		stream->periods[0] = stream->periods[1] = mean;
	else if (stream->lanes == 2)
		periods_draw_pair(&perf->random, mean, event->is_clock, stream->periods);
	else
		stream->periods[0] = periods_draw_near(&perf->random, mean);
}

u64 perf_mean_gap_ns(const struct perf_source *perf)
{
	u32 rate_hz = perf->streams[0].planned.rate_hz;

	return rate_hz ? (u32)SECOND / rate_hz
		       : perf->streams[perf->clock_stream].planned.event.period;
}

void perf_redraw(struct descriptor *descriptor, u64 period)
{
	descriptor->samples = 0;
	if (sys_ioctl(descriptor->fd, PERF_EVENT_IOC_PERIOD, (unsigned long)&period) >= 0)
		descriptor->period = period;
}

static void renew_period(const struct perf_source *perf, const struct stream *stream,
			 struct descriptor *descriptor)
{
	u64 period = stream->periods[descriptor->lane], old = descriptor->period;
	bool earned = descriptor->samples >= SAMPLES_BEFORE_REDRAW;

	if (!stream->redraws || (!earned && 2 * period < 3 * old && 2 * old < 3 * period))
		return;
	if (descriptor->starts_short && !earned)
		return;
	descriptor->starts_short = false;
	/* Before Linux 3.14 the running period goes on. */
	if (earned && perf->source->machine->perf.comm_exec)
		descriptor->credit = old / 2;
	perf_redraw(descriptor, period);
}

static u64 next_turn_ns(struct perf_source *perf, u64 now, u64 cost_ns)
{
	u64 length = SAMPLES_A_TURN * perf_mean_gap_ns(perf);

	length = MAX(length, (now - perf->opened_ns) / TURNS_A_RUN);
	length = CLAMP(length, SHORTEST_TURN_NS, LONGEST_BUSY_TURN_NS);
	/* With the target under 2% busy, the collector's own checks are turns enough. */
	perf->is_idle = perf->turn_busy_ns * 50 < now - perf->turn_started_ns &&
			now - perf->opened_ns > WARY_NS;
	if (perf->is_idle)
		return random_between(&perf->random, SECOND / 5 * 4, SECOND - SHORTEST_TURN_NS) +
		       (cost_ns > 5 * MILLISECOND ? cost_ns * TURN_COST_SHARE : 0);
	length = MAX(length, cost_ns * TURN_COST_SHARE);
	return random_between(&perf->random, length / 4 * 3, length / 4 * 5);
}

/* The old lane stops first, so that the pair never needs two counters. */
static void hand_over(struct perf_source *perf, struct descriptor *starting)
{
	const struct stream *stream = &perf->streams[starting->stream];

	if (!perf_has_turn(perf, starting) || stream_takes_all(stream))
		return;
	renew_period(perf, stream, starting);
	if (stream->lanes == 2 && perf_has_present_copy(perf, starting)) {
		sys_ioctl(starting->partner_fd, PERF_EVENT_IOC_DISABLE, 0);
		sys_ioctl(starting->fd, PERF_EVENT_IOC_ENABLE, 0);
	}
}

/* The rings must have been drained, so that no sample of a lane's old period is left. */
void perf_take_turn(struct perf_source *perf)
{
	const struct plan *plan = perf->source->plan;
	u64 cost_ns = sys_clock(CLOCK_THREAD_CPUTIME_ID), now = sys_now();

	if (plan->fixed_period || plan_has_interval(plan)) {
		perf->turn_ends_ns =
			now + (now - perf->opened_ns > WARY_NS ? SECOND : SHORTEST_TURN_NS);
		return;
	}
	perf->lane ^= 1;
	if (perf_follow_lives(perf, now) || !perf->lane)
		for (u32 i = 0; i < perf->stream_count; i++)
			perf_draw_periods(perf, &perf->streams[i]);
	vec_each(&perf->descriptors, descriptor)
		if (descriptor->stream != TRACKER)
			hand_over(perf, descriptor);
	cost_ns = sys_clock(CLOCK_THREAD_CPUTIME_ID) - cost_ns;
	perf->turn_ends_ns = now + next_turn_ns(perf, now, cost_ns);
	perf->turn_started_ns = now;
	perf->turn_busy_ns = 0;
}

/* The kernel's frequency mode trusts the tick; this goes by the counters and the timing clock. */
void perf_follow_rates(struct perf_source *perf)
{
	for (u32 i = 0; i < perf->stream_count; i++) {
		struct stream *stream = &perf->streams[i];
		struct event *event = &stream->planned.event;
		u64 counter = 0, busy_ns = 0,
		    least = event->is_cycles ? SHORTEST_CYCLES_PERIOD : SHORTEST_PMU_PERIOD;
		double due;

		if (!stream->redraws || !stream->planned.rate_hz || event->is_clock)
			continue;
		perf_read_counters(perf);
		vec_each(&perf->posts, post) {
			counter += post->yields[i].counter;
			busy_ns += post->busy_ns;
		}
		if (busy_ns - stream->rate_busy_ns < RATE_WINDOW_NS)
			continue;
		due = (double)(busy_ns - stream->rate_busy_ns) * (double)stream->planned.rate_hz /
		      SECOND;
		/* A counter that stands still is the watchdog's business. */
		if (counter > stream->rate_counter) {
			u64 period = (u64)((double)(counter - stream->rate_counter) / due);

			least = MAX(least, event->period / 16);
			period = MAX(period, least);
			event->period = MIN(period, event->period * 16);
		}
		stream->rate_counter = counter;
		stream->rate_busy_ns = busy_ns;
	}
}
