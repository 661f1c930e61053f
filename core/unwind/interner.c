#include "core/unwind/interner.h"

static u32 intern_each(struct interner *interner, struct profile *profile, const u32 *frames,
		       u32 count)
{
	u32 stack = NONE;

	for (u32 depth = 0; depth < count; depth++) {
		u32 frame = frames[count - 1 - depth];

		if (depth >= interner->last_depth || interner->last[depth].frame != frame) {
			interner->last_depth = depth;
			stack = profile_stack(profile, stack, frame);
			if (stack == NONE)
				break;
			interner->last[depth].frame = frame;
			interner->last[depth].stack = stack;
			interner->last_depth++;
		}
		stack = interner->last[depth].stack;
	}
	return stack;
}

static inline u64 mix(u64 hash, u64 word)
{
	return ((hash ^ hash >> 29) * 0xbf58476d1ce4e5b9ULL + word) * 0x9e3779b97f4a7c15ULL;
}

/* Each search waits on memory and on the one before it, so the callers are found in one step. */
u32 intern_stack(struct interner *interner, struct profile *profile,
		 const struct frame_list *frames)
{
	const u32 *next = frames->at + 1, *end = frames->at + frames->count;
	struct known_path *path;
	u64 hash = frames->count;

	if (!ENABLED(FAST_SAMPLE_PATH) || frames->count < 2)
		return intern_each(interner, profile, frames->at, frames->count);
	if (frames->count % 2 == 0)
		hash = mix(hash, *next++);
	for (; next < end; next += 2) {
		u64 pair;

		__builtin_memcpy(&pair, next, sizeof(pair));
		hash = mix(hash, pair);
	}
	hash |= 1; /* so that no free entry matches */
	path = &interner->paths[hash >> (64 - KNOWN_PATH_BITS)];
	if (path->hash_low != (u32)hash || path->hash_high != hash >> 32) {
		u32 callers = intern_each(interner, profile, frames->at + 1, frames->count - 1);

		if (callers == NONE)
			return NONE;
		*path = (struct known_path){ (u32)hash, (u32)(hash >> 32), callers };
	}
	return profile_stack(profile, path->stack, frames->at[0]);
}
