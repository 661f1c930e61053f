//build: TIMELINE

/* Writes a profile that was read from a file, or made from such, with its whole timeline. */

#include "core/store/store.h"
#include "core/store/times.h"
#include "core/sys/file.h"

static void put_timeline(struct times *times, const struct profile *profile)
{
	const struct timeline *timeline = &profile->timeline;

	times_span(times, timeline->from_ns, timeline->to_ns);
	vec_each(&timeline->marks, mark)
		times_mark(times, mark->time_ns, profile_text(profile, mark->text));
	vec_each(&timeline->records, record)
		times_add(times, profile, record);
}

int store_save(struct profile *profile, const char *path, int stream_fd, struct err *err)
{
	struct store_place place = { AT_FDCWD, path, stream_fd };
	struct store *store;
	int rc;

	if (timeline_is_kept(&profile->timeline))
		place.timeline_bytes = MAX_PROFILE_BYTES;
	store = store_create(&place, err);
	if (!store)
		return -1;
	put_timeline(store_times(store), profile);
	rc = store_write(store, profile, STORE_FINISH, err);
	store_close(store);
	return rc;
}
