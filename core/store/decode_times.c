//build: TIMELINE

/* Reads the blocks that times.c writes into a profile's timeline. */

#include "core/base/cpuset.h"
#include "core/store/decode.h"
#include "core/sys/clock.h"

#define MAX_TIME (MAX_TOTAL / TIME_UNIT_NS)

/* What the orders before an entry say of it. */
struct entry_orders {
	u64 weight_change, earlier;
	u64 samples, weight; /* for an entry of several */
};

static u64 read_time(struct cursor *in, u64 after)
{
	u64 time = cursor_uleb(in);

	if (time <= MAX_TIME - after)
		return after + time;
	in->failed = true;
	return after;
}

/* Without records, the thread is only passed over. */
static u32 read_thread(struct decoder *decoder, struct cursor *in)
{
	struct thread_key thread = { .pid = (i32)cursor_uleb(in) };

	thread.tid = (i32)((u32)thread.pid + (u32)cursor_uleb(in));
	thread.process = decode_id(decoder, in, ROWS_STRINGS, cursor_uleb(in));
	thread.name = decode_id(decoder, in, ROWS_STRINGS, cursor_uleb(in));
	thread.program = decode_id(decoder, in, ROWS_STRINGS, cursor_uleb(in));
	return decoder->with_records ? profile_thread(decoder->profile, &thread) : NONE;
}

static struct wait_key read_wait(struct decoder *decoder, struct cursor *in)
{
	struct wait_key wait = { .state = (u32)cursor_uleb(in) };
	u64 culprit, stack;

	wait.waker_kind = (u32)cursor_uleb(in);
	wait.waker = cursor_uleb(in) ? read_thread(decoder, in) : NONE;
	culprit = cursor_uleb(in);
	wait.culprit = culprit == CULPRIT_FOLLOWS    ? read_thread(decoder, in)
		       : culprit == CULPRIT_IS_WAKER ? wait.waker
						     : NONE;
	stack = cursor_uleb(in);
	wait.cause_stack = stack ? decode_id(decoder, in, ROWS_STACKS, stack - 1) : NONE;
	if (ENABLED(WAITS))
		wait_tame(&wait);
	return wait;
}

static int read_track(struct decoder *decoder, struct cursor *in, bool is_of_waits)
{
	struct block_state *block = &decoder->times.block;
	u64 weight = block->tracks.len ? block->tracks.at[block->recent[0]].weight : 0;
	u32 thread = read_thread(decoder, in), cpu = (u32)cursor_uleb(in) - 1;
	u32 event = decode_id(decoder, in, FIELD_EVENT, cursor_uleb(in));
	struct wait_key wait = is_of_waits ? read_wait(decoder, in) : (struct wait_key){ 0 };
	struct track *track = vec_push(&block->tracks);

	if (!track || in->failed)
		return track ? -EINVAL : -ENOMEM;
	track->weight = weight;
	track->is_of_waits = is_of_waits;
	block_promote(block, block->tracks.len - 1, RECENT_TRACKS);
	if (!decoder->with_records)
		return 0;
	track->context = ENABLED(WAITS) && is_of_waits
				 ? profile_wait_context(decoder->profile, thread, event, &wait)
				 : profile_context(decoder->profile, thread,
						   cpu < MAX_CPUS ? cpu : NONE, event);
	return track->context == NONE ? -ENOMEM : 0;
}

static int read_mark(struct decoder *decoder, struct cursor *in)
{
	struct timeline_mark mark = { .time_ns = read_time(in, 0) * TIME_UNIT_NS };
	struct timeline *timeline = &decoder->profile->timeline;

	mark.text = profile_string(decoder->profile, cursor_text(in));
	if (mark.text == NONE || !vec_reserve(&timeline->marks, 1))
		return -ENOMEM;
	if (!in->failed)
		timeline->marks.at[timeline->marks.len++] = mark;
	return 0;
}

static int read_order(struct decoder *decoder, struct cursor *in, u64 order,
		      struct entry_orders *next)
{
	switch (order) {
	case ORDER_TRACK:
	case ORDER_WAIT_TRACK:
		return read_track(decoder, in, order == ORDER_WAIT_TRACK);
	case ORDER_WEIGHT:
		next->weight_change = unzigzag(cursor_uleb(in));
		return 0;
	case ORDER_SAMPLES:
		next->samples = cursor_uleb(in);
		next->weight = cursor_uleb(in);
		return next->samples && next->samples <= UINT32_MAX ? 0 : -EINVAL;
	case ORDER_EARLIER:
		next->earlier = cursor_uleb(in);
		return 0;
	case ORDER_MARK:
		return read_mark(decoder, in);
	case ORDER_UNTIL:
		decoder->times.until = read_time(in, 0);
		return 0;
	default:
		return -EINVAL;
	}
}

static u32 read_stack(struct decoder *decoder, struct cursor *in, struct track *track, u64 code)
{
	struct block_state *block = &decoder->times.block;
	u64 stack = !code      ? track->stack
		    : code & 1 ? block->highest_stack + code / 2 + 1
			       : code / 2 - 1;
	u32 ours = stack ? decode_id(decoder, in, ROWS_STACKS, stack - 1) : NONE;

	track->stack = (u32)stack;
	block->highest_stack = MAX(block->highest_stack, track->stack);
	return ours;
}

static void read_length(struct cursor *in, struct record *record)
{
	u64 length_us = cursor_uleb(in), weight = cursor_uleb(in);

	in->failed |= length_us > LONGEST_RECORD_NS / MICROSECOND;
	record->weight = weight ? weight - 1 : length_us * MICROSECOND;
	record->length_us = (u32)MIN(length_us, record->time_ns / MICROSECOND);
	record->time_ns -= record->length_us * MICROSECOND;
}

static int read_sample(struct decoder *decoder, struct cursor *in, u64 head,
		       const struct entry_orders *orders)
{
	struct block_state *block = &decoder->times.block;
	struct timeline *timeline = &decoder->profile->timeline;
	u32 rank = head & ((1 << ENTRY_BITS) - 1);
	u64 id = rank == ENTRY_NAMES_TRACK ? cursor_uleb(in) : block->recent[rank];
	struct record record;
	struct track *track;

	if (id >= block->tracks.len)
		return -EINVAL;
	track = &block->tracks.at[id];
	block_promote(block, (u32)id, rank);
	track->weight += orders->weight_change;
	block->clock = read_time(in, block->clock);
	record = (struct record){
		.time_ns = (block->clock - MIN(orders->earlier, block->clock)) * TIME_UNIT_NS,
		.weight = orders->samples ? orders->weight : track->weight,
		.stack = read_stack(decoder, in, track, head >> ENTRY_BITS),
		.context = track->context,
		.samples = orders->samples ? (u32)orders->samples : 1,
	};
	if (track->is_of_waits)
		read_length(in, &record);
	decode_add(in, &decoder->times.total, record.weight);
	decode_add(in, &decoder->times.total, record.samples);
	if (in->failed || !decoder->with_records)
		return 0;
	if (!vec_reserve(&timeline->records, 1))
		return -ENOMEM;
	timeline->records.at[timeline->records.len++] = record;
	return 0;
}

void decode_drop_times(struct decoder *decoder)
{
	struct timeline *timeline = &decoder->profile->timeline;

	timeline->records.len = timeline->marks.len = 0;
	decoder->times.began = false;
}

int decode_times(struct decoder *decoder, struct cursor *in)
{
	struct time_decoder *times = &decoder->times;
	struct entry_orders orders = { 0 };
	u64 serial = cursor_uleb(in);
	int rc = 0;

	times->block.tracks.len = times->block.highest_stack = 0;
	times->block.clock = read_time(in, 0);
	if (!times->began || serial != times->serial + 1) {
		decode_drop_times(decoder);
		times->began = true;
		/* A block that was dropped may hold a sample at the very time where this begins. */
		times->from = times->until = times->block.clock + (serial != 0);
	}
	times->serial = serial;
	while (cursor_left(in) && !rc && !in->failed) {
		u64 head = cursor_uleb(in);

		if ((head & ENTRY_IS_ORDER) == ENTRY_IS_ORDER) {
			rc = read_order(decoder, in, head >> ENTRY_BITS, &orders);
		} else {
			rc = read_sample(decoder, in, head, &orders);
			orders = (struct entry_orders){ 0 };
		}
	}
	times->until = MAX(times->until, times->block.clock);
	return rc;
}

/* Records and marks both start with their time. */
static int compare_times(const void *a, const void *b)
{
	u64 first = *(const u64 *)a, second = *(const u64 *)b;

	return (first > second) - (first < second);
}

void decode_finish_times(struct decoder *decoder)
{
	struct timeline *timeline = &decoder->profile->timeline;
	u64 length = profile_run_length_ns(&decoder->profile->run);
	u64 shift = MIN(decoder->run_offset_ns, length), from = decoder->times.from * TIME_UNIT_NS;
	bool in_order = true;
	u32 kept = 0;

	if (!decoder->times.began)
		return;
	timeline->to_ns = MIN(shift + decoder->times.until * TIME_UNIT_NS, length);
	timeline->from_ns = MIN(shift + from, timeline->to_ns);
	vec_each(&timeline->records, record) {
		if (!record_clip(record, from, UINT64_MAX))
			continue;
		record->time_ns = MIN(shift + record->time_ns, length);
		record->length_us =
			(u32)MIN(record->length_us, (length - record->time_ns) / MICROSECOND);
		in_order &= !kept || timeline->records.at[kept - 1].time_ns <= record->time_ns;
		timeline->records.at[kept++] = *record;
	}
	timeline->records.len = kept;
	if (!in_order)
		vec_sort(&timeline->records, compare_times);
	vec_each(&timeline->marks, mark)
		mark->time_ns = MIN(shift + mark->time_ns, length);
	vec_sort(&timeline->marks, compare_times);
}
