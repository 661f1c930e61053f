#pragma once

/*
 * Sees every allocation that fails, in the libraries too: they make less of a file for lack of memory
 * without a word, and libdw uses some blocks unchecked.
 */

#include "core/sys/types.h"

bool sys_memory_ran_out(void);
/* Until it is set to NULL, a failed allocation calls `escape`, which must not return. */
void sys_on_exhaustion(void (*escape)(void));
