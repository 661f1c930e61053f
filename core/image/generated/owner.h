#pragma once

/* Finding the files in which a process lists its code, and whether to believe them. */

#include <sys/stat.h>

#include "core/base/util.h"

struct code_owner {
	i32 pid;
	u64 inner_pid;  /* as the process knows itself */
	u64 users[2];   /* real and effective */
	u64 started_ns; /* by CLOCK_BOOTTIME */
};

/* Takes the process for one of this user that started at `started_ns`, until it has been read. */
struct code_owner code_owner_guess(i32 pid, u64 started_ns);
void code_owner_read(struct code_owner *owner); /* changes nothing once the process has gone */
/* Each opens a file that belongs to the process's user or to root, or returns -errno. */
int code_owner_open(struct code_owner *owner, const char *path, struct stat *st);
int code_owner_open_map(struct code_owner *owner, struct stat *st);
/* Whether a map was left by an earlier process of the same pid. */
bool code_map_is_stale(const struct code_owner *owner, const struct stat *map);
