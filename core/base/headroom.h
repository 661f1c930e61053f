#pragma once

/*
 * Keeps a command that reads profiles from taking the memory that the device's programs need. None
 * of this can be undone, so it is not for a collector, nor for whoever starts one or a command.
 */

#include "core/base/util.h"

/*
 * From now on allocations fail before memory runs short, and if it does all the same, this process
 * is the first to be killed. Only the first call counts.
 */
void headroom_keep(void);
/* Whether an allocation has failed since, so that names or lines may be missing. */
bool headroom_ran_out(void);
/* A file on tmpfs or ramfs is memory too: writes to it fail before that runs short. */
void headroom_keep_for_file(int fd);
