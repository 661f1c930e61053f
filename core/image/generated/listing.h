#pragma once

/* Follows the file in which one process lists its code, and reads each part of it once. */

#include "core/image/files.h"
#include "core/image/generated/owner.h"
#include "core/image/generated/scan.h"

struct listing {
	struct code_owner owner;
	code_provider *next;
	int fd; /* negative while there is no file */
	struct file_stamp stamp;
	u64 first, position; /* where this process's entries start, and how far they were read */
	u64 checksum;        /* of some of that, to notice a rewrite */
	u64 read_ns;         /* when it was last looked at */
	u64 newest_ns;       /* the time of its last entry, if it has times */
	bool lags;           /* the writer holds entries back in a buffer */
	u32 restarts;        /* rises when offsets in the file lose their meaning */

	/* When the pieces overflow, all are dropped: only a scan finds those before the horizon. */
	struct pieces pieces;
	struct code_span overflow; /* the reading in which that happened; it ends at the horizon */
};

void listing_start(struct listing *listing, i32 pid, u64 started_ns);
/* From now on it follows this jitdump file, and no perf map. */
void listing_use_dump(struct listing *listing, const char *path, u64 inode);
void listing_update(struct listing *listing); /* reads what is new */
/* After that, takes a last line that has no newline. It is read again if the file grows. */
void listing_take_tail(struct listing *listing);
void listing_start_reader(const struct listing *listing, struct code_reader *reader);
void listing_close(struct listing *listing);
