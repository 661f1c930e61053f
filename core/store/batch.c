/* One write to a profile file: what is new at its end, or the whole of it afresh. */

#include "core/store/copy.h"
#include "core/store/guard.h"
#include "core/store/store_private.h"

#define CLOSING_BYTES (8U << 10) /* kept free for the last findings and the end mark */

static u32 closing_bytes(const struct store *store)
{
	return MIN(CLOSING_BYTES, store->max_bytes / 4);
}

u32 batch_limit(const struct store *store)
{
	return store->max_bytes - closing_bytes(store);
}

/* So that the file can be ended on a full disk. Not every file system sets room aside. */
static int reserve_closing(const struct store *store, int fd, u32 end)
{
	int rc = sys_reserve(fd, end, closing_bytes(store));

	return rc == -ENOSPC || rc == -EDQUOT ? rc : 0;
}

static struct encoder *begin_batch(struct store *store, int fd, unsigned flags)
{
	struct encoder *encoder = &store->encoder;

	encoder->fd = fd;
	encoder->error = 0;
	encoder->max_bytes = flags & WITH_DATA ? batch_limit(store) : store->max_bytes;
	if (store->place.is_stream) /* it ends after the batch that passes the limit */
		encoder->max_bytes = MAX_PROFILE_BYTES;
	return encoder;
}

static void put_new_times(struct store *store, struct copier *copier)
{
	u32 position = 0, bytes;

	for (const u8 *block; (block = times_next_block(&store->times, &position, &bytes));)
		copy_times(copier, &store->encoder, block, bytes);
}

static int end_batch(struct store *store, unsigned flags)
{
	struct encoder *encoder = &store->encoder;
	int rc = encode_flush(encoder);

	if (flags & WITH_END) {
		struct file_point before = encoder->written.end;

		encode_mark(encoder, CHUNK_END, 0);
		rc = encode_flush(encoder);
		encoder->written.end = before;
	}
	if (rc || store->place.is_stream)
		return rc;
	if (!(flags & WITH_END))
		rc = reserve_closing(store, encoder->fd, encoder->written.end.offset);
	if (!rc && flags & WITH_SYNC)
		rc = sys_fsync(encoder->fd);
	return rc == -EINVAL ? 0 : rc;
}

static void accept_batch(struct store *store, struct profile *profile, unsigned flags)
{
	store->written = store->encoder.written;
	store->torn = flags & WITH_END;
	store->restart_from = ROW_TABLES;
	if (ENABLED(TIMELINE) && flags & WITH_TIMES)
		times_drop_blocks(&store->times);
	if (flags & WITH_DATA)
		for (u32 id = 0; id < profile->counts.len; id++)
			profile->saved.at[id] =
				(struct saved_count){ profile->counts.at[id].samples,
						      profile->counts.at[id].weight };
}

int batch_cut_back(struct store *store)
{
	u32 end = store->written.end.offset;
	int rc = sys_truncate(store->fd, end);

	if (!rc)
		rc = sys_seek(store->fd, end);
	store->torn = rc != 0;
	reserve_closing(store, store->fd, end);
	lock_take(store->fd, 0); /* a store that failed to replace this one has cost it the lock */
	return rc;
}

int batch_append(struct store *store, struct profile *profile, unsigned flags)
{
	struct encoder *encoder = begin_batch(store, store->fd, flags);
	int rc = store->torn ? batch_cut_back(store) : store->stream_error;

	if (rc)
		return rc;
	if (store->place.is_stream && store->written.end.offset > batch_limit(store) &&
	    !(flags & WITH_END))
		return -EFBIG;
	encoder->written = store->written;
	if (store->restart_from < ROW_TABLES)
		encode_mark(encoder, CHUNK_RESTART, store->restart_from);
	encode_summary(encoder, profile);
	if (flags & WITH_DATA)
		encode_data(encoder, profile, false);
	if (ENABLED(TIMELINE) && flags & WITH_TIMES)
		put_new_times(store, &(struct copier){ 0 });
	rc = end_batch(store, flags);
	if (!rc)
		accept_batch(store, profile, flags);
	else if (store->place.is_stream)
		store->stream_error = rc;
	else
		batch_cut_back(store);
	return rc;
}

int batch_write_whole(struct store *store, struct profile *profile, int from, struct place *place,
		      int draft, u64 times_bytes, unsigned flags)
{
	struct encoder *encoder = begin_batch(store, draft, flags);
	u64 all_times = store_times_bytes(store);
	u64 excess = all_times - MIN(times_bytes, all_times);
	/* The times of runs before this one are left behind. */
	struct copier copier = { .fd = from, .times_to_drop = store->committed ? excess : ~0ULL };
	int rc;

	store->torn |= store->committed && !store->place.is_stream; /* reading moves the position */
	encoder->written = (struct written){ 0 };
	encode_bytes(encoder, FILE_HEADER, HEADER_BYTES);
	rc = copy_chunks(&copier, encoder, store->frozen_bytes, false);
	encode_flush(encoder);
	encoder->written.copied_bytes = encoder->written.end.offset;
	if (rc)
		encoder->error = rc;
	if (store->frozen_has_run)
		encode_mark(encoder, CHUNK_RESTART, 0);
	else
		encode_mark(encoder, CHUNK_RUN, store->run_flags);
	encode_summary(encoder, profile);
	encode_data(encoder, profile, true);
	if (ENABLED(TIMELINE)) {
		if (!store->committed)
			copier.times_to_drop = excess;
		/* If the file has been damaged, the counts are still worth saving. */
		if (store->written.times_bytes)
			copy_chunks(&copier, encoder, store->written.end.offset, true);
		put_new_times(store, &copier);
	}
	vec_free(&copier.chunk);
	rc = end_batch(store, flags);
	return rc || place->is_stream ? rc : place_publish_draft(place);
}

void batch_adopt_whole(struct store *store, struct profile *profile, unsigned flags)
{
	accept_batch(store, profile, flags | WITH_TIMES);
	store->frozen_bytes = store->written.copied_bytes;
	store->compact_bytes = store->written.end.offset - store_written_times(store);
}
