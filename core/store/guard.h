#pragma once

/* Keeps files safe from a second writer, and from links that another user has planted. */

#include "core/base/err.h"
#include "core/sys/file.h"

#define PRIVATE_FILE 0600 /* profiles hold kernel addresses and other users' process names */

/*
 * Locks on single bytes. The kernel drops them when the process ends, however it ends, and also
 * when it closes any descriptor of that file.
 */
int lock_take(int fd, u32 byte); /* 0 or -errno; never waits */

#define UNSEEN_PID INT32_MAX       /* a holder in another pid namespace; no process has this pid */
int lock_holder(int fd, u32 byte); /* another process's pid, 0 for none, or -errno */

#define MAX_LINKS 40 /* in one path, as in the kernel */

/* Refuses a symbolic link of a user other than this one and root. */
int guard_link(const struct stat *st, const char *name, struct err *err);
/* Refuses a path that leads through such a link. */
int guard_links(int dir, const char *path, struct err *err);
