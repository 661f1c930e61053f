#pragma once

/* Where a profile goes: a stream, or a file that is only ever replaced by renaming a draft. */

#include <limits.h>

#include "core/store/store.h"

struct place {
	int dir;
	bool is_stream;
	bool is_borrowed;                       /* the stream's descriptor is the caller's */
	char name[PATH_MAX], keep_as[PATH_MAX]; /* the second is "" when nothing is kept */
};

/* Returns a descriptor to write to, of the stream or of a first draft; or -1. */
int place_open(struct place *place, const struct store_place *wanted, struct err *err);
void place_close(const struct place *place, int fd);
bool place_is_a_file(const struct place *place, int fd); /* as a redirected stream may be */
/* 0 if the name leads to this file, -EEXIST if to another, else -errno. */
int place_holds(const struct place *place, int fd);
/*
 * A locked, empty file to replace `fd` with, or -errno. The `last` one gets its directory back if
 * that has been removed.
 */
int place_next_draft(const struct place *place, int fd, bool last);
void place_drop_draft(const struct place *place, int fd);
int place_publish_draft(struct place *place); /* 0 or -errno */
void place_sync(const struct place *place);   /* makes the rename outlast a power cut */
