#pragma once

/* Copies rows from one profile into another. Each returns the id there, or NONE. Needs TIMELINE. */

#include "core/profile/profile.h"

u32 profile_copy_image(struct profile *to, const struct profile *from, u32 image);
u32 profile_copy_thread(struct profile *to, const struct profile *from, u32 thread); /* or NONE */
/* With the names that were saved for its frames. It searches them all, so it suits a few stacks. */
u32 profile_copy_stack(struct profile *to, const struct profile *from, u32 stack);
