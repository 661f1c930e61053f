//build: SOURCE_PERF
/* What the counters have counted beyond the samples, and how much of it was lost in a full ring. */

#include "core/source/perf/perf.h"

#define MOST_SURPLUS 16 /* periods; a counter is read a moment apart from its ring */

static i64 shortfall_of(const struct yield *yield)
{
	return (i64)(yield->counter - yield->weight - yield->excused - yield->written_off);
}

static u64 lack_of(const struct yield *yield)
{
	i64 shortfall = shortfall_of(yield);

	return (u64)MAX(shortfall, 0);
}

u64 perf_excuse_shortfall(struct perf_source *perf, u32 stream, u64 most)
{
	i64 sum = 0;
	u64 left;

	perf_read_counters(perf);
	vec_each(&perf->posts, post)
		sum += shortfall_of(&post->yields[stream]);
	left = most = MIN(most, (u64)MAX(sum, 0));
	vec_each(&perf->posts, post) {
		struct yield *yield = &post->yields[stream];
		u64 lack = lack_of(yield), part = MIN(left, lack);

		yield->excused += part;
		left -= part;
	}
	return most;
}

/* Late interrupts of long ago must not be taken for the next loss. */
void perf_write_off_shortfalls(struct perf_source *perf)
{
	vec_each(&perf->posts, post)
		for (u32 i = 0; i < perf->stream_count && !post->overflowed; i++) {
			i64 period = (i64)perf->streams[i].planned.event.period;
			i64 shortfall = shortfall_of(&post->yields[i]);
			i64 under_way = (i64)((u64)period * (perf->young.len + 1) / perf->speedup);

			post->yields[i].written_off +=
				(u64)(shortfall -
				      CLAMP(shortfall, -MOST_SURPLUS * period, under_way));
		}
}

/*
 * The kernel counts lost records of all kinds together, so that is only a bound on the samples among
 * them. It tells of them only ahead of the next record, which at the end never comes.
 */
static void count_losses(struct perf_source *perf, struct post *post, u64 records)
{
	perf_read_counters(perf);
	for (u32 i = 0; i < perf->stream_count; i++) {
		struct yield *yield = &post->yields[i];
		u64 period = perf->streams[i].planned.event.period, most = lack_of(yield) / period;
		u64 lost = perf->source->machine->perf.format_lost ? yield->lost_records : records;

		lost = MIN(lost, most);
		yield->lost_records = 0;
		yield->weight += lost * period;
		if (lost && i < perf->source->plan->event_count) /* not the timing clock */
			sink_lost(perf->source->sink, (u32)post->cpu, lost);
	}
}

void perf_count_losses(struct perf_source *perf, bool with_untold)
{
	vec_each(&perf->posts, post) {
		bool untold = with_untold && post->overflowed;

		if (untold || post->lost_records)
			count_losses(perf, post, untold ? ~0ULL : post->lost_records);
		post->lost_records = 0;
		post->overflowed &= !untold;
	}
}
