#pragma once

/* The session directory and its lock. */

#include "core/store/store.h"

struct session {
	char path[512];
	int dir;
	int lock; /* -1 unless held */
};

/* `path` is --session-dir, or NULL for the usual places. With `create`, makes the directory. */
int session_open(struct session *session, const char *path, bool create, struct err *err);
/* Becomes the session's one collector, or says who is. */
int session_lock(struct session *session, struct err *err);
/* Where the session's profile is written. */
struct store_place session_place(const struct session *session);
void session_close(struct session *session);

/*
 * For those who read: the path of the session's profile, and in `newer` (else "") that of a newer
 * one in another of the usual places. Both hold PATH_MAX bytes.
 */
int session_find_profile(const char *session_path, char *path, char *newer, struct err *err);
