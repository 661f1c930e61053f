#pragma once

/* What the parts of the writer share. */

#include "core/store/encode.h"
#include "core/store/place.h"
#include "core/store/times.h"

struct store {
	int fd; /* the first draft, until `committed` */
	bool committed, append;
	bool torn;        /* the next write must first cut off a failed one, or the end mark */
	int stream_error; /* a stream cannot take bytes back, so its first error is final */
	u32 max_bytes;
	const char *limit_name; /* what the user would raise for more */
	struct written written;

	/* The start of the file holds what memory does not, and every rewrite copies it. */
	u32 frozen_bytes;
	bool frozen_has_run; /* this run began within it */
	u32 run_flags;
	u32 compact_bytes; /* the size without times when a rewrite last had nothing to gain */
	u32 restart_from;  /* the first table whose ids the file must restart, or ROW_TABLES */

	u64 max_times_bytes; /* in the file */
	u64 next_trim;       /* after a trim has failed: the times.made_bytes to try again at */

	struct encoder encoder;
	struct times times;
	struct place place;
};

enum batch_flag { WITH_DATA = 1, WITH_TIMES = 2, WITH_SYNC = 4, WITH_END = 8 };

/* batch.c. Each returns 0 or -errno, and on failure leaves the file as it was. */

u32 batch_limit(const struct store *store); /* the size that data may bring the file to */
int batch_cut_back(struct store *store);
int batch_append(struct store *store, struct profile *profile, unsigned flags);
/*
 * Fills `draft` with the frozen part of `from`, all of memory and the newest `times_bytes` of
 * times, and puts it in its place. Unless that is a copy, batch_adopt_whole must follow.
 */
int batch_write_whole(struct store *store, struct profile *profile, int from, struct place *place,
		      int draft, u64 times_bytes, unsigned flags);
void batch_adopt_whole(struct store *store, struct profile *profile, unsigned flags);

static inline u32 store_written_times(const struct store *store)
{
	return ENABLED(TIMELINE) ? store->written.times_bytes : 0;
}

/* In the file and in memory. */
static inline u64 store_times_bytes(const struct store *store)
{
	return ENABLED(TIMELINE) ? store->written.times_bytes + times_file_bytes(&store->times) : 0;
}
