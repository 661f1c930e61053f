/* The writer: appends what is new, and now and then rewrites the file from memory. */

#include "core/store/store.h"

#include "core/store/encode.h"
#include "core/store/guard.h"
#include "core/store/place.h"
#include "core/store/read.h"
#include "core/sys/file.h"
#include "core/sys/memory.h"

#define SLACK_BYTES (64ULL << 10)  /* a file this loose is not yet worth rewriting */
#define CLOSING_BYTES (8ULL << 10) /* kept free for the last findings and the end mark */

struct store {
	int fd; /* the first draft, until `committed` */
	bool committed, append;
	bool torn;        /* the next write must first cut off a failed one, or the end mark */
	int stream_error; /* a stream cannot take bytes back, so its first error is final */
	u64 max_bytes;
	struct written written;

	/* The start of the file holds what memory does not, and every rewrite copies it. */
	struct file_point frozen;
	bool frozen_has_run; /* this run began within it */
	u32 run_flags;
	u64 compact_bytes; /* the file's size when it last had nothing to gain from a rewrite */

	u32 restart_from; /* the first table whose ids the file must restart, or ROW_TABLES */
	struct encoder encoder;
	struct place place;
};

enum batch_flag { WITH_DATA = 1, WITH_SYNC = 2, WITH_END = 4 };

struct store *store_create(const struct store_place *place, struct err *err)
{
	u64 max_bytes = place->max_bytes ? place->max_bytes : MAX_PROFILE_BYTES;
	struct store *store;

	if (max_bytes < MIN_PROFILE_BYTES || max_bytes > MAX_PROFILE_BYTES) {
		err_usage(err, "--max-size is out of range; give 16K to 1G");
		return NULL;
	}
	store = sys_alloc(sizeof(*store));
	if (!store) {
		err_memory(err);
		return NULL;
	}
	store->append = place->append;
	store->max_bytes = max_bytes;
	store->restart_from = ROW_TABLES;
	store->fd = place_open(&store->place, place, err);
	if (store->fd >= 0)
		return store;
	sys_free(store);
	return NULL;
}

static struct encoder *begin_batch(struct store *store, int fd, unsigned flags)
{
	struct encoder *encoder = &store->encoder;

	encoder->fd = fd;
	encoder->error = 0;
	encoder->max_bytes = store->max_bytes - (flags & WITH_DATA ? CLOSING_BYTES : 0);
	if (store->place.is_stream) /* it ends after the batch that passes max_bytes */
		encoder->max_bytes = MAX_PROFILE_BYTES;
	return encoder;
}

static int end_batch(struct store *store, struct profile *profile, unsigned flags, bool whole)
{
	struct encoder *encoder = &store->encoder;
	int rc;

	encode_summary(encoder, profile);
	if (flags & WITH_DATA)
		encode_data(encoder, profile, whole);
	rc = encode_flush(encoder);
	if (flags & WITH_END) {
		struct file_point before = encoder->written.end;

		encode_mark(encoder, CHUNK_END, 0);
		rc = encode_flush(encoder);
		encoder->written.end = before;
	}
	if (rc || !(flags & WITH_SYNC) || store->place.is_stream)
		return rc;
	rc = sys_fsync(encoder->fd);
	return rc == -EINVAL ? 0 : rc;
}

static void accept_batch(struct store *store, struct profile *profile, unsigned flags)
{
	store->written = store->encoder.written;
	store->restart_from = ROW_TABLES;
	store->torn = flags & WITH_END;
	vec_each(&profile->counts, count) {
		count->saved_samples = count->samples;
		count->saved_weight = count->weight;
	}
}

static int cut_back(struct store *store)
{
	u64 end = store->written.end.offset;
	int rc = sys_truncate(store->fd, end);

	if (!rc)
		rc = sys_seek(store->fd, end);
	store->torn = rc != 0;
	lock_take(store->fd, 0); /* a store that failed to replace this one has cost it the lock */
	return rc;
}

static int append(struct store *store, struct profile *profile, unsigned flags)
{
	struct encoder *encoder = begin_batch(store, store->fd, flags);
	int rc = store->torn ? cut_back(store) : store->stream_error;

	if (rc)
		return rc;
	if (store->place.is_stream && store->written.end.offset > store->max_bytes &&
	    !(flags & WITH_END))
		return -EFBIG;
	encoder->written = store->written;
	if (store->restart_from < ROW_TABLES)
		encode_mark(encoder, CHUNK_RESTART, store->restart_from);
	rc = end_batch(store, profile, flags, false);
	if (!rc)
		accept_batch(store, profile, flags);
	else if (store->place.is_stream)
		store->stream_error = rc;
	else
		cut_back(store);
	return rc;
}

static void copy_frozen(struct store *store, int from)
{
	struct encoder *encoder = &store->encoder;
	u8 block[4096];

	for (u64 at = 0; at < store->frozen.offset && !encoder->error;) {
		long got = sys_pread(from, block,
				     (size_t)MIN(sizeof(block), store->frozen.offset - at), at);

		if (got <= 0) {
			encoder->error = got ? (int)got : -EIO;
			return;
		}
		encode_bytes(encoder, block, (size_t)got);
		encode_flush(encoder);
		at += (u64)got;
	}
}

/* Fills `draft` with the frozen part of `from` and all of memory, and puts it in place. */
static int write_whole(struct store *store, struct profile *profile, int from, int draft,
		       unsigned flags)
{
	struct encoder *encoder = begin_batch(store, draft, flags);
	int rc;

	encoder->written = (struct written){ .end.crc = store->frozen.crc };
	if (store->frozen.offset)
		copy_frozen(store, from);
	else
		encode_bytes(encoder, FILE_HEADER, HEADER_BYTES);
	if (store->frozen_has_run)
		encode_mark(encoder, CHUNK_RESTART, 0);
	else
		encode_mark(encoder, CHUNK_RUN, store->run_flags);
	rc = end_batch(store, profile, flags, true);
	if (!rc && !store->place.is_stream)
		rc = place_publish_draft(&store->place);
	if (rc)
		return rc;
	accept_batch(store, profile, flags);
	store->compact_bytes = store->written.end.offset;
	return 0;
}

static int compact(struct store *store, struct profile *profile, unsigned flags)
{
	int draft = store->place.is_stream ? -EFBIG : place_new_draft(&store->place), rc;

	store->compact_bytes = store->written.end.offset; /* a failure is not retried at once */
	if (draft < 0)
		return draft;
	rc = write_whole(store, profile, store->fd, draft, flags | WITH_SYNC);
	if (rc) {
		place_drop_draft(&store->place, draft);
		return rc;
	}
	sys_close(store->fd);
	store->fd = draft;
	return 0;
}

static int explain(const struct store *store, int rc, struct err *err)
{
	const char *name = store->place.is_borrowed ? "the profile" : store->place.name;

	if (rc != -EFBIG)
		return rc ? err_sys(err, rc, "write %s", name) : 0;
	err_set(err, "%s is at its size limit; raise --max-size", name);
	err->code = rc;
	return -1;
}

/* Makes the sound part of the file that is there the frozen start of the new one. */
static int adopt(struct store *store, struct profile *profile, int old, struct err *err)
{
	struct scan scan = { .summary_only = true };
	struct profile summary = { 0 };
	int rc = store_scan(&summary, old, store->place.name, &scan, err);
	const struct finding *damage = finding_of(&summary.findings, FINDING_FILE_DAMAGED);

	if (damage)
		finding_merge(&profile->findings, damage);
	profile_free(&summary);
	store->frozen = scan.good;
	store->run_flags = scan.ended ? RUN_FOLLOWS_CLEAN_END : 0;
	return rc;
}

int store_commit(struct store *store, struct profile *profile, struct err *err)
{
	const struct place *place = &store->place;
	int old = -ENOENT, rc;

	if (store->append && !place->is_stream)
		old = sys_open(place->dir, place->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, 0);
	rc = old >= 0 ? adopt(store, profile, old, err)
		      : explain(store, old == -ENOENT ? 0 : old, err);
	/* Samples are already coming, so wait for the disk only where old ones are at stake. */
	if (!rc)
		rc = explain(store,
			     write_whole(store, profile, old, store->fd,
					 old >= 0 ? WITH_DATA | WITH_SYNC : WITH_DATA),
			     err);
	sys_close(old);
	store->committed = !rc;
	return rc;
}

static void restart_tables(struct store *store, enum row_table first)
{
	store->restart_from = MIN(store->restart_from, first);
	memset(&store->written.rows[first], 0, (ROW_TABLES - first) * sizeof(u32));
}

bool store_fold_threads(struct store *store, struct profile *profile, thread_test *alive,
			void *user)
{
	if (!profile_fold_threads(profile, alive, user))
		return false;
	restart_tables(store, ROWS_THREADS);
	return true;
}

void store_forget(struct store *store, struct profile *profile)
{
	profile_forget(profile);
	restart_tables(store, ROWS_STRINGS);
	store->frozen = store->written.end;
	store->frozen_has_run = true;
	store->compact_bytes = store->frozen.offset;
}

static int finish(struct store *store, struct profile *profile)
{
	unsigned flags = WITH_SYNC | WITH_END;
	int rc = compact(store, profile, flags | WITH_DATA);

	if (rc)
		rc = append(store, profile, flags | WITH_DATA);
	if (rc != -EFBIG)
		return rc;
	finding_add(&profile->findings, FINDING_DISK_FULL, SEVERITY_WARNING, "Raise --max-size.",
		    "The last samples did not fit, and are lost.");
	return append(store, profile, flags);
}

static int update(struct store *store, struct profile *profile, unsigned flags)
{
	int rc = append(store, profile, flags);
	u64 gain = store->written.end.offset - store->compact_bytes;

	if (rc == -EFBIG && gain > store->max_bytes / 16)
		return compact(store, profile, flags);
	if (!rc && gain > store->compact_bytes + SLACK_BYTES)
		compact(store, profile, flags); /* a loose file is as good */
	return rc;
}

int store_write(struct store *store, struct profile *profile, enum store_step step, struct err *err)
{
	int rc;

	if (!store->committed && /* that failed, and the collector went on */
	    (explain(store, cut_back(store), err) || store_commit(store, profile, err)))
		return -1;
	if (step == STORE_FINISH)
		rc = finish(store, profile);
	else
		rc = update(store, profile, step == STORE_SYNC ? WITH_DATA | WITH_SYNC : WITH_DATA);
	if (!rc && step != STORE_APPEND && !store->place.is_stream)
		place_sync(&store->place);
	return explain(store, rc, err);
}

bool store_was_removed(const struct store *store)
{
	struct stat st;

	return !sys_fstat(store->fd, &st) && !st.st_nlink;
}

void store_close(struct store *store)
{
	if (!store)
		return;
	if (store->committed || store->place.is_stream)
		place_close(&store->place, store->fd);
	else
		place_drop_draft(&store->place, store->fd);
	vec_free(&store->encoder.buffer);
	sys_free(store);
}
