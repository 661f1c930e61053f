//kconfig: config FEATURE_NAME_CACHE
//kconfig:	bool "Remember names from one profile to the next, for top and for series"
//kconfig:	default SET_DEFAULT
#include "core/image/symbolizer_private.h"

#define MAX_KNOWN_FRAMES 65536

bool name_cache_recall(const struct symbolizer *symbolizer, const struct frame_key *key,
		       struct frame_name *name)
{
	u32 row = table_find(&symbolizer->known, key);

	if (row != NONE)
		*name = symbolizer->known.at[row].name;
	return row != NONE;
}

void name_cache_keep(struct symbolizer *symbolizer, const struct profile *profile,
		     const struct lookup *lookup, u32 binary)
{
	/* A report of one profile never meets a frame again. */
	if (symbolizer->profiles < 2)
		return;
	if (symbolizer->known.len > MAX_KNOWN_FRAMES)
		table_free(&symbolizer->known);
	vec_each(&lookup->queries, query) {
		struct frame_key key = { profile->frames.at[query->id].key.offset, binary };
		u32 row = table_intern(&symbolizer->known, &key);

		if (row != NONE)
			symbolizer->known.at[row].name = symbolizer->names.at[query->id];
	}
}
