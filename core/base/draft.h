#pragma once

/* A file that takes its name only once it is whole, so that a failure leaves the old one. */

#include <limits.h>

#include "core/base/util.h"

struct draft {
	int dir, fd;
	const char *name;
	char own_name[PATH_MAX];
};

/* Returns draft->fd, which may be -errno. `name` must outlive the draft. */
int draft_open(struct draft *draft, int dir, const char *name, unsigned mode);
/* Puts the draft in place if `rc` is 0, and else removes it. Returns `rc`, or its own -errno. */
int draft_finish(struct draft *draft, int rc);
