#pragma once

/*
 * Puts records in the order of their times. perf writes one CPU's ring after another, so a mapping
 * can stand in the file after samples that were taken in it.
 */

#include "core/base/vec.h"

struct queued_record {
	u64 time;
	u32 offset, bytes;
};

/* Zero it and set the first two members. A result of `deliver` other than 0 is passed on. */
struct order {
	int (*deliver)(void *user, u8 *record, u32 bytes, u64 time);
	void *user;
	VEC(struct queued_record) queue;
	byte_buffer bytes, spare;
	u64 newest, round_newest;
	u64 forced_until; /* how far a full queue was emptied before it was safe */
	u64 late;         /* records that this put out of order */
};

/* These return 0, -ENOMEM or what `deliver` did. */
int order_add(struct order *order, const u8 *record, u32 bytes, u64 time);
int order_end_round(struct order *order); /* every ring has been read once more */
int order_finish(struct order *order);
void order_free(struct order *order);
