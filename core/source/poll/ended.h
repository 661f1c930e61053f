#pragma once

/*
 * A thread or process can come and go between two looks. Its time is still in the kernel's books of
 * its process, or of the parent that waited for it, so what no look has accounted for is found there.
 */

#include "core/source/poll/watch.h"

/* Call it before the thread's row is removed. */
void ended_note(struct watch *watch, const struct watched *thread);
/* Sets `unseen_ns` in each process's first thread. False if the books cannot tell. */
bool ended_find(struct watch *watch);
