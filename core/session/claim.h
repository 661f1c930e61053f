#pragma once

/* Tells a session's files from others of the same names, as a debian/ directory has `control`. */

#include "core/session/session.h"

/* Fails if a file that a collector would write to was not made by opbox. Drops locks on them. */
int session_claim(const struct session *session, struct err *err);
/* Refuses a file as not opbox's. Returns -1. */
int session_disown(const struct session *session, const char *name, struct err *err);
/* The owner and mode that a new file gets here, which on vfat and the like are not ours to set. */
bool session_try_file(const struct session *session, struct stat *st);
