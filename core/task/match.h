#pragma once

/* Finds processes by name. */

#include "core/base/vec.h"

/*
 * Fills `pids` with the processes that bear the name or, if there is none, with those that have it
 * on their command line, as an interpreter has its script. Returns 0 or -errno.
 */
int match_processes(const char *name, id_list *pids);
