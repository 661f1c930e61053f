#pragma once

/* How commands that read profiles choose them, filter them and say what they read. */

#include "applets/options.h"
#include "applets/span.h"
#include "core/report/filter.h"

struct reading {
	word_list inputs; /* none means the session's profile */
	word_list symfs;
	const char *session_dir;
	const char *event;
	struct span span;
	struct report_filter filter;
	bool keep_mangled;
	bool wants_date;  /* in the origin, in place of the age */
	bool with_series; /* of a session that rotates, and not only its newest file */

	/* Set by reading_load: the file, its age, and a newer one if there is one. */
	char origin[2 * 256 + 96];
};

extern const struct option reading_options[]; /* for OPTIONS_OF */

/*
 * Adds the profiles to a report that is zeroed but for its fields, and returns the event to show,
 * or NONE. A report with a `select` of its own keeps it. Call reading_close whatever the result.
 */
u32 reading_load(struct reading *reading, struct report *report, struct err *err);
/* Puts the profiles of an archive in the place of its directory. Needs APPLET_ARCHIVE. */
int reading_open_archives(word_list *inputs, word_list *symfs, struct err *err);
/* Says on standard error what was read, and the findings. */
void reading_tell(const struct reading *reading, struct report *report);
/* The options that leave samples out, as they were typed. Returns `text`. */
const char *reading_selection(const struct reading *reading, char *text, size_t size);
void reading_close(struct report *report);
