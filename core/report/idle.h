#pragma once

#include "core/base/util.h"

/*
 * Whether a sample of the idle task in this kernel function is idleness. Interrupts borrow that
 * task, and their work is a router's main load. Where in doubt, it is idleness.
 */
bool is_idle_function(const char *name);
