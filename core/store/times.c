//kconfig: config TIMELINE
//kconfig:	bool "Keep the times of the newest samples, and report by time"
//kconfig:	default SET_DEFAULT
#include "core/store/times.h"

#include "core/base/cpuset.h"
#include "core/sys/clock.h"

#define LONGEST_BLOCK (16U << 10)
#define SHORTEST_BLOCK 256U
#define BLOCKS_AT_LEAST 16 /* so that dropping one costs little of a small timeline */
#define STEP_ROOM 512      /* more than any one record or mark takes */
#define LENGTH_BYTES 4
#define LONGEST_IDLE_RUN (100 * MILLISECOND)

_Static_assert(STEP_ROOM > MAX_MARK_BYTES + 64, "a mark must fit");

/* make_room has seen to the space. */
static void put(struct times *times, u64 number)
{
	u8 *to = times->blocks.at + times->blocks.len;

	for (; number >= 0x80; number >>= 7)
		*to++ = (u8)(number | 0x80);
	*to++ = (u8)number;
	times->blocks.len = (u32)(to - times->blocks.at);
}

static void put_order(struct times *times, enum time_order order, u64 number)
{
	put(times, (u64)order << ENTRY_BITS | ENTRY_IS_ORDER);
	put(times, number);
}

const u8 *times_next_block(const struct times *times, u32 *position, u32 *bytes)
{
	const u8 *block;

	if (*position >= (times->is_open ? times->open_at : times->blocks.len))
		return NULL;
	block = times->blocks.at + *position;
	memcpy(bytes, block, LENGTH_BYTES);
	*position += LENGTH_BYTES + *bytes;
	return block + LENGTH_BYTES;
}

u64 times_file_bytes(const struct times *times)
{
	u32 position = 0, bytes;
	u64 total = 0;

	while (times_next_block(times, &position, &bytes))
		total += CHUNK_HEAD_BYTES + bytes + CHUNK_CRC_BYTES;
	return total;
}

static void drop_oldest(struct times *times)
{
	u32 position = 0, bytes;

	while (times->blocks.len - position > times->max_bytes)
		times_next_block(times, &position, &bytes);
	if (position)
		vec_splice(&times->blocks, 0, position, 0);
}

static void close_block(struct times *times)
{
	u32 bytes = times->blocks.len - times->open_at - LENGTH_BYTES;

	memcpy(times->blocks.at + times->open_at, &bytes, LENGTH_BYTES);
	times->made_bytes += bytes;
	times->is_open = false;
	vec_each(&times->block.tracks, track)
		times->track_of.at[track->context] = 0;
	times->block.tracks.len = times->block.highest_stack = 0;
	drop_oldest(times);
}

/* The serial that is skipped tells a reader that the times before this point have a gap. */
static void lose_time(struct times *times, u64 time_ns)
{
	if (times->is_open)
		close_block(times);
	times->serial++;
	times->block.clock = MAX(times->block.clock, time_ns / TIME_UNIT_NS);
}

static bool make_room(struct times *times, u64 time_ns)
{
	u64 longest = CLAMP(times->max_bytes / BLOCKS_AT_LEAST, SHORTEST_BLOCK, LONGEST_BLOCK);

	if (times->is_open && times->blocks.len - times->open_at >= longest)
		close_block(times);
	if (times->blocks.cap - times->blocks.len < STEP_ROOM &&
	    !vec_reserve(&times->blocks, STEP_ROOM)) {
		lose_time(times, time_ns);
		return false;
	}
	if (!times->is_open) {
		times->is_open = true;
		times->open_at = times->blocks.len;
		times->blocks.len += LENGTH_BYTES;
		put(times, times->serial++);
		put(times, times->block.clock);
	}
	return true;
}

/* Returns by how much the entry that follows moves the clock. */
static u64 advance(struct times *times, u64 time_ns)
{
	u64 before = times->block.clock, step;

	if (time_ns < before * TIME_UNIT_NS) {
		put_order(times, ORDER_EARLIER, before - time_ns / TIME_UNIT_NS);
		return 0;
	}
	step = quotient(time_ns - before * TIME_UNIT_NS, TIME_UNIT_NS);
	times->block.clock += step;
	return step;
}

/* A track spells out its threads, as folding threads changes their ids but not those of strings. */
static void put_thread(struct times *times, const struct thread_key *thread)
{
	put(times, (u32)thread->pid);
	put(times, (u32)thread->tid - (u32)thread->pid);
	put(times, thread->process);
	put(times, thread->name);
	put(times, thread->program);
}

static void put_wait(struct times *times, const struct profile *profile,
		     const struct wait_key *wait)
{
	put(times, wait->state);
	put(times, wait->waker_kind);
	put(times, wait->waker != NONE);
	if (wait->waker != NONE)
		put_thread(times, &profile->threads.at[wait->waker].key);
	put(times, wait->culprit == NONE          ? CULPRIT_IS_NONE
		   : wait->culprit == wait->waker ? CULPRIT_IS_WAKER
						  : CULPRIT_FOLLOWS);
	if (wait->culprit != NONE && wait->culprit != wait->waker)
		put_thread(times, &profile->threads.at[wait->culprit].key);
	put(times, (u32)(wait->cause_stack + 1));
}

static u32 add_track(struct times *times, const struct profile *profile, u32 context)
{
	const struct context_key *where = &profile->contexts.at[context].key;
	const struct wait_key *wait = ENABLED(WAITS) ? profile_wait_of(profile, context) : NULL;
	struct block_state *block = &times->block;
	u64 weight = block->tracks.len ? block->tracks.at[block->recent[0]].weight : 0;
	struct track *track;

	if (context >= times->track_of.len &&
	    !vec_splice(&times->track_of, NONE, 0, context + 1 - times->track_of.len))
		return NONE;
	track = vec_push(&block->tracks);
	if (!track)
		return NONE;
	*track = (struct track){ .context = context, .weight = weight, .is_of_waits = wait };
	times->track_of.at[context] = block->tracks.len;
	block_promote(block, block->tracks.len - 1, RECENT_TRACKS);
	put(times, (wait ? ORDER_WAIT_TRACK : ORDER_TRACK) << ENTRY_BITS | ENTRY_IS_ORDER);
	put_thread(times, &profile->threads.at[where->thread].key);
	put(times, (u32)(where->cpu + 1));
	put(times, where->event);
	if (wait)
		put_wait(times, profile, wait);
	return block->tracks.len - 1;
}

/* A new stack has an id just above all before it, and hot ones came early and have low ids. */
static u64 stack_code(struct block_state *block, struct track *track, u32 stack)
{
	u32 last = track->stack, highest = block->highest_stack;

	track->stack = stack;
	if (stack == last)
		return 0;
	if (stack <= highest)
		return 2 * (u64)stack + 2;
	block->highest_stack = stack;
	return 2 * (u64)(stack - highest) - 1;
}

static void put_record(struct times *times, const struct profile *profile,
		       const struct record *record)
{
	struct block_state *block = &times->block;
	u32 id = NONE, rank = 0;
	struct track *track;
	u64 step;

	if (!make_room(times, record->time_ns))
		return;
	if (record->context < times->track_of.len)
		id = times->track_of.at[record->context] - 1;
	if (id == NONE && (id = add_track(times, profile, record->context)) == NONE) {
		lose_time(times, record->time_ns);
		return;
	}
	track = &block->tracks.at[id];
	if (record->samples != 1) {
		put_order(times, ORDER_SAMPLES, record->samples);
		put(times, record->weight);
	} else if (record->weight != track->weight && !track->is_of_waits) {
		put_order(times, ORDER_WEIGHT, zigzag(record->weight - track->weight));
		track->weight = record->weight;
	}
	step = advance(times, record_end_ns(record));
	while (rank < RECENT_TRACKS && block->recent[rank] != id)
		rank++;
	put(times, stack_code(block, track, record->stack + 1) << ENTRY_BITS | rank);
	if (rank == ENTRY_NAMES_TRACK)
		put(times, id);
	put(times, step);
	if (ENABLED(WAITS) && track->is_of_waits) {
		put(times, record->length_us);
		put(times,
		    record->weight == record->length_us * MICROSECOND ? 0 : record->weight + 1);
	}
	block_promote(block, id, rank);
}

static void end_idle_run(struct times *times, const struct profile *profile, struct idle_run *run)
{
	if (!run->sum.samples)
		return;
	run->sum.time_ns = run->sum.time_ns / 2 + run->last_ns / 2;
	put_record(times, profile, &run->sum);
	run->sum.samples = 0;
}

/* Returns whether the record has joined or begun a run. */
static bool gather_idle(struct times *times, const struct profile *profile,
			const struct record *record)
{
	const struct context_key *where = &profile->contexts.at[record->context].key;
	bool is_idle = !profile->threads.at[where->thread].key.pid && record->samples == 1;
	struct idle_run *run;

	if (where->cpu >= times->idle_runs.len &&
	    (!is_idle || where->cpu >= MAX_CPUS ||
	     !vec_splice(&times->idle_runs, NONE, 0, where->cpu + 1 - times->idle_runs.len)))
		return false;
	run = &times->idle_runs.at[where->cpu];
	if (run->sum.context != record->context || run->sum.stack != record->stack || !is_idle ||
	    record->time_ns - run->sum.time_ns >= LONGEST_IDLE_RUN)
		end_idle_run(times, profile, run);
	if (!is_idle)
		return false;
	if (run->sum.samples) {
		run->sum.samples++;
		run->sum.weight += record->weight;
	} else {
		run->sum = *record;
	}
	run->last_ns = record->time_ns;
	return true;
}

void times_span(struct times *times, u64 from_ns, u64 to_ns)
{
	if (from_ns >= TIME_UNIT_NS)
		lose_time(times, from_ns - TIME_UNIT_NS);
	times->ends_ns = to_ns;
}

void times_add(struct times *times, const struct profile *profile, const struct record *record)
{
	if (times->max_bytes && !gather_idle(times, profile, record))
		put_record(times, profile, record);
}

void times_mark(struct times *times, u64 time_ns, const char *text)
{
	size_t length = strnlen(text, MAX_MARK_BYTES);

	if (!times->max_bytes || !make_room(times, time_ns))
		return;
	/* It leaves the clock alone, as samples from before it may still come. */
	put_order(times, ORDER_MARK, time_ns / TIME_UNIT_NS);
	memcpy(times->blocks.at + times->blocks.len, text, length);
	times->blocks.len += (u32)length;
	put(times, 0);
}

void times_close(struct times *times, const struct profile *profile, u64 until_ns)
{
	vec_each(&times->idle_runs, run)
		end_idle_run(times, profile, run);
	if (!times->max_bytes || !make_room(times, until_ns))
		return;
	if (times->ends_ns)
		until_ns = times->ends_ns;
	put_order(times, ORDER_UNTIL, (until_ns + TIME_UNIT_NS - 1) / TIME_UNIT_NS);
	close_block(times);
}

void times_drop_blocks(struct times *times)
{
	times->blocks.len = 0;
}

void times_free(struct times *times)
{
	vec_free(&times->blocks);
	vec_free(&times->block.tracks);
	vec_free(&times->track_of);
	vec_free(&times->idle_runs);
}
