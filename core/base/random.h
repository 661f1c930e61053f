#pragma once

#include "core/base/util.h"

/* Repeatable from its state, and not for secrets. */
struct random {
	u64 state;
};

void random_seed(struct random *random); /* from the clocks and the pid */
u64 random_next(struct random *random);
u64 random_between(struct random *random, u64 low, u64 high); /* both included */
