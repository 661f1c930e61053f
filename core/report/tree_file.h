#pragma once

/* Writes files below a directory, at paths that come from a profile and are not trusted. */

#include <limits.h>

#include "core/base/err.h"
#include "core/sys/file.h"

/* A file being written, which takes its name only once it is whole. */
struct tree_file {
	int dir, fd;
	char name[NAME_MAX + 2];
};

/* Makes the directory if need be, and returns its descriptor or -1. It refuses the root, and another user's link. */
int tree_open(const char *path, struct err *err);
bool tree_has(int top, const char *path, struct stat *st);
/* For a copy of an open file: never set-user-ID, and private unless everyone can reach that file. */
unsigned tree_copy_mode(int original);
/* Neither ".." nor a planted link leads out of `top`. Call tree_file_finish whatever the result. */
int tree_file_create(struct tree_file *file, int top, const char *path, unsigned mode);
/* Keeps the file if `rc` is 0. Returns `rc`, or its own -errno. */
int tree_file_finish(struct tree_file *file, int rc);
