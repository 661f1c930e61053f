/* Made-up profiles for tests of the store. */
#pragma once

#include "core/profile/profile.h"

/* A sum over all counts that depends on what each one means, and not on ids or on order. */
u64 profile_digest(const struct profile *profile);
u64 record_digest(const struct profile *profile,
		  const struct record *record); /* its part of that */
/* A sample with a random stack, thread and names, which is not counted yet. */
struct record random_record(struct profile *profile, u32 variety);
/* Counts such samples. Returns what they add to the digest. */
u64 add_random_samples(struct profile *profile, u32 count, u32 variety);
