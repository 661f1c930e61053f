#pragma once

/* Other programs that opbox runs for itself. They are found by PATH, and no shell sees their words. */

/* Each descriptor replaces a standard one, unless it is -1. Returns the pid or -errno. */
int child_start(const char *const *argv, int input, int output, int errors);
int child_wait(
	int pid); /* its exit status: 127 if it could not be run, 128 + a signal, or -errno */

static inline int child_run(const char *const *argv, int input, int output, int errors)
{
	return child_wait(child_start(argv, input, output, errors));
}
