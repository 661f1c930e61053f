#pragma once

/* Turns chunks back into a profile, with the ids and runs of the file joined into one. */

#include "core/base/cursor.h"
#include "core/store/times.h"

/* No true total comes near this, and below it the sums that reports make cannot overflow. */
#define MAX_TOTAL (1ULL << 62)

struct time_decoder {
	struct block_state block;
	bool began;
	u64 serial;      /* of the last block */
	u64 from, until; /* in units of time, from the start of the last run */
	u64 total;
};

/* Stacks that follow each other in the file and in the profile alike. Nearly all do. */
struct stack_stretch {
	u32 theirs, ours; /* the ids of the first */
};

struct decoder {
	struct profile *profile;
	bool summary_only; /* skips rows, counts and times */
	bool with_records;

	/* The profile's ids by the file's; the last is that of the events. */
	id_list ids[ROW_TABLES + 1];
	VEC(struct stack_stretch) stretches; /* in place of the stacks' list */
	u32 stacks;                          /* how many the file has given ids */
	u32 last_stack, last_depth;          /* the last of them, in the profile */
	u64 total_weight;

	u32 runs, unclean_runs;
	u64 run_offset_ns, run_paused_ns; /* the open run's start in the whole, and its pauses */
	u64 run_own_ns;
	struct time_decoder times;
	bool has_state;
	u64 stated_samples; /* what the states of the closed runs said there were */
	/* The open run's latest; they count when the run is closed. */
	byte_buffer state, findings;
};

/* Returns 0, -ENOMEM, -EINVAL for nonsense, or -E2BIG past a limit. */
int decode_chunk(struct decoder *decoder, u32 kind, struct cursor payload);
int decode_close_run(struct decoder *decoder);
void decoder_free(struct decoder *decoder);

/* These two fail the cursor on nonsense. */
u32 decode_id(const struct decoder *decoder, struct cursor *in, u32 table, u64 id);
void decode_add(struct cursor *in, u64 *total, u64 more);

/* decode_times.c */
int decode_times(struct decoder *decoder, struct cursor *in);
void decode_drop_times(struct decoder *decoder);
void decode_finish_times(struct decoder *decoder); /* after the last run is closed */
