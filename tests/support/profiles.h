/* Made-up profiles for tests of the store. */
#pragma once

#include "core/profile/profile.h"

/* A sum over all counts that depends on what each one means, and not on ids or on order. */
u64 profile_digest(const struct profile *profile);
/* Adds samples with random stacks, threads and names. Returns what they add to the digest. */
u64 add_random_samples(struct profile *profile, u32 count, u32 variety);
