#pragma once

/* Small files of NAME=VALUE lines in a session, which people may also edit. */

#include "core/base/vec.h"
#include "core/session/session.h"

#define MAX_SETTINGS_BYTES (16 << 10)

/* Gives the text, which the caller frees and which is "" without the file; or NULL. */
char *text_file_read(const struct session *session, const char *name, struct err *err);
/* Replaces the file in one step. */
int text_file_write(const struct session *session, const char *name, const char *text,
		    struct err *err);

struct pair_walk {
	char *rest; /* the text, which is cut up in place */
	u32 line;
	const char *name, *value; /* a name alone has the value "" */
};

/* Passes over blank lines and # comments, and takes quotes off a value. */
bool pair_next(struct pair_walk *walk);
/* What to put around a value for pair_next to give it back unchanged; NULL if nothing would do. */
const char *pair_quote(const char *value);
