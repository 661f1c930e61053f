#pragma once

/* What `setup` saves for `start`: the long options, one to a line. */

#include "applets/recording.h"
#include "core/session/series.h"

#define SETTINGS_FILE "settings"

struct settings {
	struct recording recording;
	u64 rotate_ns, keep;
};

extern const struct option settings_options[];
extern const struct option session_options[]; /* for a `const char *` */

/*
 * Fills what the command line left open from the saved settings. They point into *text, which the
 * caller frees, also after a failure.
 */
int settings_load(struct settings *settings, const struct session *session, char **text,
		  struct err *err);
int settings_parse(struct settings *settings, char *text,
		   struct err *err); /* the same, from text */
bool settings_file_is_foreign(const struct session *session);
int settings_check(const struct settings *settings, struct err *err);
int settings_save(const struct settings *settings, const struct session *session, struct err *err);
/* As the file's lines, or as a command line. False if they do not fit in either. */
bool settings_format(const struct settings *settings, bool as_file, char *text, size_t size);
