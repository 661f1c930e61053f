#pragma once

/* Turns chunks back into a profile, with the ids and runs of the file joined into one. */

#include "core/base/cursor.h"
#include "core/store/layout.h"

struct decoder {
	struct profile *profile;
	bool summary_only; /* skips rows and counts */

	/* The profile's ids by the file's; the last is that of the events. */
	id_list ids[ROW_TABLES + 1];
	VEC(u16) depths; /* by the profile's stack id */
	u64 total_weight;

	u32 runs, unclean_runs;
	bool has_state;
	u64 stated_samples; /* what the states of the closed runs said there were */
	/* The open run's latest; they count when the run is closed. */
	byte_buffer state, findings;
};

/* Returns 0, -ENOMEM, -EINVAL for nonsense, or -E2BIG past a limit. */
int decode_chunk(struct decoder *decoder, u32 kind, struct cursor payload);
int decode_close_run(struct decoder *decoder);
void decoder_free(struct decoder *decoder);
