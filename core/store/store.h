#pragma once

/* The profile file. docs/profile-format.md describes its bytes. */

#include "core/base/err.h"
#include "core/profile/profile.h"

#define MAX_PROFILE_BYTES (1ULL << 30)
#define MIN_PROFILE_BYTES (16ULL << 10) /* the least that max_bytes may be */

#define DEFAULT_TIMELINE_BYTES (1 << 20)

struct store;
struct times;

struct store_place {
	int dir;          /* a directory's descriptor or AT_FDCWD; the store does not close it */
	const char *name; /* or "-" for a stream to `stream_fd` */
	int stream_fd;
	const char *keep_as; /* what the file that was there is renamed to, or NULL */
	bool append;         /* add this run to that file instead */
	u64 max_bytes;       /* 0 for MAX_PROFILE_BYTES; RLIMIT_FSIZE lowers it */
	u64 timeline_bytes;  /* of that, the most for the times of samples */
};

/* Proves that the place can be written, and changes nothing there until store_commit. */
struct store *store_create(const struct store_place *place, struct err *err);
/* The recording has started: writes its first chunks and takes the file's place. */
int store_commit(struct store *store, struct profile *profile, struct err *err);

enum store_step {
	STORE_APPEND,  /* writes what is new; compacts if the file has grown loose */
	STORE_SYNC,    /* the same, and waits for the disk */
	STORE_FINISH,  /* compacts, marks the run as cleanly ended, and waits for the disk */
	STORE_ABANDON, /* marks it so without what is owed, which a reader counts as lost */
};

/*
 * On failure the file stays whole and the next call writes what is owed. err->code is -EFBIG at
 * max_bytes. A file, but not a stream, can be written again after its end.
 */
int store_write(struct store *store, struct profile *profile, enum store_step step,
		struct err *err);
/* As profile_fold_threads and profile_forget, just after a write that succeeded. */
bool store_fold_threads(struct store *store, struct profile *profile, thread_test *alive,
			void *user);
void store_forget(struct store *store, struct profile *profile);
/* Writes a finished copy, with what is owed, and goes on with the file as it was. */
int store_save_as(struct store *store, struct profile *profile, const char *path, struct err *err);
/* Where the times of samples wait for the next write, and how many bytes that would take away. */
struct times *store_times(struct store *store);
u64 store_owed_times(const struct store *store);
/* About how many bytes of rows and counts the file can still take. */
u32 store_room(const struct store *store);
const char *store_limit_name(const struct store *store);
bool store_is_in_place(const struct store *store); /* its name still leads to it */
bool store_was_removed(const struct store *store); /* by someone else */
void store_close(struct store *store);             /* takes NULL */

/* Reads a file, or standard input for "-", into an empty profile. Damage becomes findings. */
int store_read(struct profile *profile, const char *path, struct err *err);
/* The same with the records of its timeline, of which store_read gives only span and marks. */
int store_read_timed(struct profile *profile, const char *path, struct err *err);
/* The same without rows and counts: the run, the events, the findings and the number of samples. */
int store_read_summary(struct profile *profile, int dir, const char *name, struct err *err);
/* Whether the file is there, or a collector is just putting it there. */
bool store_is_due(int dir, const char *name);
/* Writes a profile that has been read or put together, with all its records. "-" is the stream. */
int store_save(struct profile *profile, const char *path, int stream_fd, struct err *err);
