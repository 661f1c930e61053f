//kconfig: config FEATURE_RARE_EVENTS
//kconfig:	bool "Take every one of a rare event, and show totals in rows"
//kconfig:	depends on SOURCE_PERF
//kconfig:	default SET_DEFAULT
/*
 * The kernel's own choice of period leaves a few samples of a burst, and none of what follows. So
 * without -F a counted event is taken every time, until it proves too frequent for that.
 */

#include "core/source/perf/perf.h"
#include "core/sys/clock.h"

#define RATES_ALLOWED 4 /* times the planned rate */
#define BURST_SECONDS 4
#define CALM_NS (500 * MILLISECOND)

static void change_lane(struct perf_source *perf, u32 index)
{
	struct stream *stream = &perf->streams[index];

	stream->is_frequent = !stream->is_frequent;
	vec_each(&perf->descriptors, each)
		if (each->stream == index && perf_has_turn(perf, each) &&
		    perf_has_present_copy(perf, each)) {
			sys_ioctl(each->partner_fd, PERF_EVENT_IOC_DISABLE, 0);
			sys_ioctl(each->fd, PERF_EVENT_IOC_ENABLE, 0);
		}
}

static void follow_stream(struct perf_source *perf, u32 index, u64 now)
{
	struct stream *stream = &perf->streams[index];
	u64 rate = RATES_ALLOWED * stream->planned.rate_hz, weight = 0, came, due;
	bool is_full = false;

	vec_each(&perf->posts, post) {
		weight += post->yields[index].weight;
		is_full |= post->full;
	}
	if (!stream->paced_ns)
		stream->allowance = (i64)(BURST_SECONDS * rate);
	if (stream->is_frequent && now - stream->paced_ns < CALM_NS)
		return;
	came = weight - stream->paced_weight;
	due = MIN(now - MAX(stream->paced_ns, perf->opened_ns), BURST_SECONDS * SECOND) * rate /
	      SECOND;
	stream->paced_weight = weight;
	stream->paced_ns = now;
	stream->allowance =
		CLAMP(stream->allowance + (i64)due - (i64)came, 0, (i64)(BURST_SECONDS * rate));
	if (stream->is_frequent ? came < due / 2 : is_full || (came && !stream->allowance))
		change_lane(perf, index);
}

void perf_follow_rarity(struct perf_source *perf, u64 now)
{
	for (u32 i = 0; i < perf->stream_count; i++)
		if (perf->streams[i].takes_all)
			follow_stream(perf, i, now);
}
