#pragma once

/*
 * The profiles that a report may read, and when each was recorded. Call these only if
 * ENABLED(FEATURE_REPORT_SPAN).
 */

#include "core/session/series.h"

struct catalog_entry {
	const char *path;
	struct profile *held; /* what could not be read a second time, or NULL */
	u32 boot;             /* a string of the catalog */
	u64 start_ns;         /* by the wall clock, as that was last set in its boot */
	u64 length_ns, boot_ns, series_ns;
};

/* Zero it, and set `with_records` as for store_read_timed. */
struct catalog {
	bool with_records;
	bool has_current;                  /* the last entry is the session's current file */
	VEC(struct catalog_entry) entries; /* a session's are in the order they were written */
	series_paths paths;
	struct strings boots;
};

int catalog_add_inputs(struct catalog *catalog, const word_list *inputs, struct err *err);
/*
 * The series that leads up to `current` (or NULL): that of its own run, or with `all_runs` the whole.
 * A ruined file is left out, with a finding.
 */
int catalog_add_session(struct catalog *catalog, const char *session_dir, const char *current,
			bool all_runs, struct findings *findings, struct err *err);
/* Gives an entry's profile, once, with the start that the entry has. */
int catalog_read(const struct catalog *catalog, struct catalog_entry *entry,
		 struct profile *profile, struct err *err);
void catalog_free(struct catalog *catalog);

static inline u64 entry_end_ns(const struct catalog_entry *entry)
{
	return entry->start_ns + entry->length_ns;
}

static inline bool entries_share_a_run(const struct catalog_entry *a, const struct catalog_entry *b)
{
	return a->series_ns && a->series_ns == b->series_ns && a->boot == b->boot;
}
