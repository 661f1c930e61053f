#pragma once

/* A copy of opbox in an app's directory, with a session of its own. Each int is 0 or -1. */

#include "core/base/err.h"
#include "core/profile/profile.h"

int run_as_install(const char *package, struct err *err);
/* Runs the copy, and returns its exit status or -1. It gets the signals that would stop this one. */
int run_as_opbox(const char *package, const word_list *words, int output, struct err *err);
int run_as_fetch(const char *package, struct profile *profile,
		 struct err *err); /* takes over standard input */
