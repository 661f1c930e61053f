#pragma once

/* The file that -o names, for commands that write a report. */

#include "core/base/draft.h"
#include "core/base/err.h"
#include "core/base/out.h"

struct output {
	struct out out;
	struct draft draft;
	bool in_place;
};

/* Refuses a binary or a script, as in "-o ./app" where the file's name was forgotten. */
int output_spare_program(const char *path, struct err *err);
/* Refuses a profile, a program, and a path through another user's link. */
int output_check(const char *path, struct err *err);
/* Checks the path too. Zero `output` first. */
int output_open(struct output *output, const char *path, struct err *err);
/* After a successful open. With an `rc` of -1, or a failed write, the old file stays. */
int output_close(struct output *output, const char *path, int rc, struct err *err);

/* For a file that grows while a command runs. It is checked, and not yet emptied. */
int output_open_log(struct out *out, const char *path, struct err *err);
/* Returns `rc`, or -1. What the command has removed is shown on standard error. */
int output_close_log(struct out *out, const char *path, int rc, struct err *err);
