#pragma once

/*
 * Codes records and marks as blocks of a few bytes a sample, and holds those that the file does
 * not have yet. A block needs no other, so the oldest can be dropped. See docs/profile-format.md.
 */

#include "core/store/layout.h"

#define TIME_UNIT_NS 10000

/* The low bits of an entry: one of the latest tracks by its rank, or one of these. */
enum { RECENT_TRACKS = 6, ENTRY_NAMES_TRACK = 6, ENTRY_IS_ORDER = 7, ENTRY_BITS = 3 };

enum time_order {
	ORDER_TRACK,   /* adds one, and makes it the latest */
	ORDER_WEIGHT,  /* of the next sample, and of those after it on its track */
	ORDER_SAMPLES, /* the next entry stands for so many */
	ORDER_EARLIER, /* the next entry lies so far before the clock */
	ORDER_MARK,
	ORDER_UNTIL,      /* no sample before this time is missing */
	ORDER_WAIT_TRACK, /* as ORDER_TRACK; its entries are dated by their ends, and have lengths */
};

enum { CULPRIT_IS_NONE, CULPRIT_IS_WAKER, CULPRIT_FOLLOWS };

/* The samples of one context within a block. */
struct track {
	u32 context;
	u32 stack; /* the last one, plus 1 */
	u64 weight;
	bool is_of_waits;
};

/* What the writer and the reader of a block both follow. */
struct block_state {
	VEC(struct track) tracks;
	u32 recent[RECENT_TRACKS];
	u32 highest_stack; /* plus 1 */
	u64 clock;         /* in units of time */
};

/* Moves a track from its rank, or from past the last, to the front. */
static inline void block_promote(struct block_state *block, u32 track, u32 rank)
{
	for (u32 i = MIN(rank, RECENT_TRACKS - 1U); i; i--)
		block->recent[i] = block->recent[i - 1];
	block->recent[0] = track;
}

/* Samples of the idle task at one place, which would else fill the timeline of a quiet device. */
struct idle_run {
	struct record sum; /* its time is the first one's */
	u64 last_ns;
};

struct times {
	u64 max_bytes;      /* 0 keeps none */
	u64 ends_ns;        /* if not 0, there are no times after this */
	byte_buffer blocks; /* each a length of 4 bytes and a payload; the last may be open */
	u64 made_bytes;     /* of all blocks that were ever closed */

	bool is_open;
	u32 open_at, serial;
	struct block_state block;
	id_list track_of;               /* by context, plus 1 */
	VEC(struct idle_run) idle_runs; /* by CPU */
};

/* For samples of which only those in this span have times. Call it first. */
void times_span(struct times *times, u64 from_ns, u64 to_ns);
/* Times are from the run's start. What finds no memory leaves a gap, which a reader notices. */
void times_add(struct times *times, const struct profile *profile, const struct record *record);
void times_mark(struct times *times, u64 time_ns, const char *text);
/* Ends the open block: all samples before `until_ns` have come. Context ids may then change. */
void times_close(struct times *times, const struct profile *profile, u64 until_ns);
/* The size in a file of the closed blocks. */
u64 times_file_bytes(const struct times *times);
/* Steps through the closed blocks; *position starts at 0. Returns a payload, or NULL. */
const u8 *times_next_block(const struct times *times, u32 *position, u32 *bytes);
void times_drop_blocks(struct times *times); /* with no block open */
void times_free(struct times *times);
