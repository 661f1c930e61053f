#pragma once

/* The session directory and its lock. docs/sessions.md lists its files. */

#include "core/store/store.h"
#include "core/sys/file.h"

#define SESSION_LOCK "lock"
#define SESSION_PROFILE "current.opbox"
#define SESSION_PREVIOUS "previous.opbox"
/* The OProfile commands keep DIR/samples/NAME/profile.opbox, and record to the name "current". */
#define OPROFILE_FILE "profile.opbox"
#define OPROFILE_PROFILE "samples/current/" OPROFILE_FILE
#define OPROFILE_DIR "/var/lib/oprofile"
#define OPROFILE_ANDROID_DIR "/data/oprofile"
#define OPERF_DIR "oprofile_data"

#define PRIVATE_DIR 0700

struct session {
	int dir;
	int lock;    /* -1 unless held */
	int control; /* the collector's end of session/control.h, or -1 */
	bool is_new; /* session_open made the directory */
	u32 owner;   /* of the directory, and so of every file that is trusted in it */
	char path[512];
};

#define NO_SESSION ((struct session){ .dir = -1, .lock = -1, .control = -1 })

/*
 * `path` is --session-dir, or NULL for the usual places. With `create`, makes the directory; without,
 * err->code is -ENOENT when there is none. session_close may follow a failure.
 */
int session_open(struct session *session, const char *path, bool create, struct err *err);
/* Becomes the session's one collector, or says who is, with err->code -EBUSY. */
int session_lock(struct session *session, struct err *err);
/* Where the session's profile is written. */
struct store_place session_place(const struct session *session);
void session_close(struct session *session);

/* Opens a file of the session, unless another user could have put it there. -1 sets err->code. */
int session_file(const struct session *session, const char *name, int flags, struct err *err);
/* Readies a name for the store: makes its directories, and refuses a file as session_file does. */
int session_prepare(const struct session *session, const char *name, struct err *err);
/* The running collector's pid, 0 for none, or -1. Not for that collector: it would lose the lock. */
int session_collector(const struct session *session, struct err *err);
/* That collector has stopped, and holds samples that its disk has no room for. */
bool session_is_holding(const struct session *session);

/* Finds the directory that a recording would use, and removes it again if it was not there. */
int session_check(const char *path, char *chosen, size_t size, struct err *err);

#define USUAL_PLACES 4
/* The path of one of the usual places, in the order they are tried; false if this user has none. */
bool session_usual_place(u32 index, char *path, size_t size);

/*
 * For those who read: the path of the session's profile, and in `newer` (else "") that of a newer
 * one in another of the usual places. Both hold PATH_MAX bytes. `newer` is a directory when only
 * its owner can look inside.
 */
int session_find_profile(const char *session_path, char *path, char *newer, struct err *err);
