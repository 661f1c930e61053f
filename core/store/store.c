/* The writer: appends what is new, and now and then rewrites the file from memory. */

#include "core/store/store.h"

#include "core/store/guard.h"
#include "core/store/read.h"
#include "core/store/store_private.h"
#include "core/sys/memory.h"
#include "core/sys/process.h"

#define SLACK_BYTES (64U << 10) /* a file this loose is not yet worth rewriting */
#define LEAST_FILE_LIMIT 4096
#define LEAST_TIMES_BYTES 1024

static int limit_size(struct store *store, const struct store_place *place, struct err *err)
{
	struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };
	u64 wanted = place->max_bytes ? place->max_bytes : MAX_PROFILE_BYTES;

	if (wanted < MIN_PROFILE_BYTES || wanted > MAX_PROFILE_BYTES)
		return err_usage(err, "--max-size is out of range; give 16K to 1G");
	store->max_bytes = (u32)wanted;
	store->limit_name = "--max-size";
	if (place_is_a_file(&store->place, store->fd))
		sys_get_limit(RLIMIT_FSIZE, &limit);
	if (limit.rlim_cur < store->max_bytes) {
		store->max_bytes = (u32)limit.rlim_cur;
		store->limit_name = "ulimit -f";
	}
	if (store->max_bytes < LEAST_FILE_LIMIT)
		return err_set(err, "files are limited to %u bytes; raise ulimit -f",
			       store->max_bytes);
	if (!ENABLED(TIMELINE))
		return 0;
	store->times.max_bytes = MIN(place->timeline_bytes, store->max_bytes / 2);
	store->max_times_bytes = store->times.max_bytes;
	if (store->place.is_stream) {
		/* It cannot drop old times, so it takes many, and the newest at its end. */
		store->times.max_bytes = MIN(store->times.max_bytes, store->max_bytes / 4);
		store->max_times_bytes = store->max_bytes / 2 - store->times.max_bytes;
	}
	return 0;
}

struct store *store_create(const struct store_place *place, struct err *err)
{
	struct store *store = sys_alloc(sizeof(*store));

	if (!store) {
		err_memory(err);
		return NULL;
	}
	store->append = place->append;
	store->restart_from = ROW_TABLES;
	store->fd = place_open(&store->place, place, err);
	if (store->fd < 0)
		sys_free(store);
	else if (limit_size(store, place, err))
		store_close(store);
	else
		return store;
	return NULL;
}

static u32 looseness(const struct store *store)
{
	return store->written.end.offset - store_written_times(store) - store->compact_bytes;
}

/* Counts cover the whole run, so it is the times that give way. False if there are none left. */
static bool shrink_timeline(struct store *store)
{
	u64 bytes = MIN(store->max_times_bytes, store_times_bytes(store));

	if (bytes)
		store->max_times_bytes = bytes > LEAST_TIMES_BYTES ? bytes / 2 : 0;
	return bytes;
}

static int rewrite(struct store *store, struct profile *profile, unsigned flags)
{
	/* A quarter is left free, so that a full timeline is not copied at each write. */
	u64 times_bytes =
		store->max_times_bytes - (flags & WITH_END ? 0 : store->max_times_bytes / 4);
	int draft = place_next_draft(&store->place, store->fd, flags & WITH_END), rc;

	if (draft < 0)
		return draft;
	rc = batch_write_whole(store, profile, store->fd, &store->place, draft, times_bytes,
			       flags | WITH_SYNC);
	if (rc) {
		place_drop_draft(&store->place, draft);
		return rc;
	}
	batch_adopt_whole(store, profile, flags);
	sys_close(store->fd);
	store->fd = draft;
	return 0;
}

static int compact(struct store *store, struct profile *profile, unsigned flags)
{
	int rc;

	if (store->place.is_stream)
		return -EFBIG;
	store->compact_bytes += looseness(store); /* a failure is not retried at once */
	do
		rc = rewrite(store, profile, flags);
	while (rc == -EFBIG && shrink_timeline(store));
	if (ENABLED(TIMELINE))
		store->next_trim = rc ? store->times.made_bytes + store->max_times_bytes / 4 : 0;
	return rc;
}

static int explain(const struct store *store, int rc, struct err *err)
{
	const char *name = store->place.is_borrowed ? "the profile" : store->place.name;

	if (rc != -EFBIG)
		return rc ? err_sys(err, rc, "write %s", name) : 0;
	err_set(err, "%s is at its size limit; raise %s", name, store->limit_name);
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
	store->frozen_bytes = scan.good.offset;
	store->run_flags = scan.ended ? RUN_FOLLOWS_CLEAN_END : 0;
	return rc;
}

static void close_times(struct store *store, const struct profile *profile)
{
	if (ENABLED(TIMELINE))
		times_close(&store->times, profile, profile_run_length_ns(&profile->run));
}

int store_commit(struct store *store, struct profile *profile, struct err *err)
{
	struct place *place = &store->place;
	int old = -ENOENT, rc;

	if (store->append && !place->is_stream)
		old = sys_open(place->dir, place->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, 0);
	rc = old >= 0 ? adopt(store, profile, old, err)
		      : explain(store, old == -ENOENT ? 0 : old, err);
	close_times(store, profile);
	/* Samples are already coming, so wait for the disk only where old ones are at stake. */
	if (!rc)
		rc = explain(store,
			     batch_write_whole(store, profile, old, place, store->fd,
					       store->max_times_bytes,
					       old >= 0 ? WITH_DATA | WITH_SYNC : WITH_DATA),
			     err);
	sys_close(old);
	if (!rc)
		batch_adopt_whole(store, profile, WITH_DATA);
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
	if (ENABLED(TIMELINE))
		times_drop_blocks(&store->times); /* any that found no room have lost their rows */
	store->frozen_bytes = store->written.end.offset;
	store->frozen_has_run = true;
	store->compact_bytes += looseness(store);
}

static int finish(struct store *store, struct profile *profile)
{
	unsigned flags = WITH_DATA | WITH_SYNC | WITH_END;
	int rc = compact(store, profile, flags);

	if (rc)
		rc = batch_append(store, profile, flags | WITH_TIMES);
	if (rc && ENABLED(TIMELINE))
		rc = batch_append(store, profile, flags);
	return rc;
}

static int update(struct store *store, struct profile *profile, unsigned flags)
{
	bool times_fit = store_times_bytes(store) <= store->max_times_bytes;
	int rc;

	if (!times_fit && store->max_times_bytes && store->times.made_bytes >= store->next_trim &&
	    !compact(store, profile, flags))
		return 0;
	rc = batch_append(store, profile, times_fit ? flags | WITH_TIMES : flags);
	if (rc == -EFBIG && (looseness(store) > store->max_bytes / 16 || shrink_timeline(store)))
		return compact(store, profile, flags);
	if (!rc &&
	    looseness(store) > store->compact_bytes + store_written_times(store) + SLACK_BYTES)
		compact(store, profile, flags); /* a loose file is as good */
	return rc;
}

int store_write(struct store *store, struct profile *profile, enum store_step step, struct err *err)
{
	int rc;

	if (store->place.is_stream && store->torn)
		return 0;        /* nothing may follow its end mark */
	if (!store->committed && /* that failed, and the collector went on */
	    ((!store->place.is_stream && explain(store, batch_cut_back(store), err)) ||
	     store_commit(store, profile, err)))
		return -1;
	close_times(store, profile);
	if (step == STORE_ABANDON)
		rc = batch_append(store, profile, WITH_SYNC | WITH_END);
	else if (step == STORE_FINISH)
		rc = finish(store, profile);
	else
		rc = update(store, profile, step == STORE_SYNC ? WITH_DATA | WITH_SYNC : WITH_DATA);
	if (!rc && step != STORE_APPEND && !store->place.is_stream)
		place_sync(&store->place);
	return explain(store, rc, err);
}

int store_save_as(struct store *store, struct profile *profile, const char *path, struct err *err)
{
	struct place place = { 0 };
	int draft = place_open(&place, &(struct store_place){ AT_FDCWD, path, -1 }, err), rc;

	if (draft < 0)
		return -1;
	close_times(store, profile);
	rc = batch_write_whole(store, profile, store->fd, &place, draft, store->max_times_bytes,
			       WITH_DATA | WITH_SYNC | WITH_END);
	if (rc && !place.is_stream)
		place_drop_draft(&place, draft);
	else
		place_close(&place, draft);
	return rc ? err_sys(err, rc, "write %s", path) : 0;
}

struct times *store_times(struct store *store)
{
	return &store->times;
}

u64 store_owed_times(const struct store *store)
{
	return store_times_bytes(store) > store->max_times_bytes &&
			       (store->place.is_stream || store->next_trim ||
				!store->max_times_bytes)
		       ? 0
		       : store->times.blocks.len;
}

u32 store_room(const struct store *store)
{
	u32 used = store->written.end.offset -
		   (store->place.is_stream ? 0 : store_written_times(store));

	return MAX(batch_limit(store) - MIN(used, batch_limit(store)), store->max_bytes / 8);
}

const char *store_limit_name(const struct store *store)
{
	return store->limit_name;
}

bool store_was_removed(const struct store *store)
{
	struct stat st;

	return !sys_fstat(store->fd, &st) && !st.st_nlink;
}

bool store_is_in_place(const struct store *store)
{
	return store->place.is_stream || !place_holds(&store->place, store->fd);
}

void store_close(struct store *store)
{
	if (!store)
		return;
	if (store->committed || store->place.is_stream)
		place_close(&store->place, store->fd);
	else
		place_drop_draft(&store->place, store->fd);
	if (ENABLED(TIMELINE))
		times_free(&store->times);
	vec_free(&store->encoder.buffer);
	sys_free(store);
}
