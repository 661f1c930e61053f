#pragma once

/* Finds processes by name. */

#include "core/base/vec.h"

enum match { NO_MATCH, BY_ARGUMENT, BY_NAME, BY_PACKAGE };

/*
 * Fills `pids` with the processes that bear the name or, if there is none, with those that have it
 * on their command line, as an interpreter has its script. Looks only at pids above `after`. Takes
 * no worse a match than *least, which it raises to what it found. Returns 0 or -errno.
 */
int match_processes(const char *name, i32 after, enum match *least, id_list *pids);
