#pragma once

/* What dump and stop share. */

#include "applets/applet.h"
#include "applets/settings.h"

#define HOLDING_ADVICE                                                                             \
	"make room, save them with 'opbox dump -o FILE', or give them up with 'opbox stop "        \
	"--discard'"

struct steering {
	const char *session_dir;
	const char *output; /* for a dump: where a copy goes */
	bool discard;       /* for a stop: give up what cannot be written */
};

/* The words that follow a collector's figures, which are those of its present file. */
static inline const char *span_of_figures(const struct profile_run *run)
{
	return ENABLED(FEATURE_ROTATE) && run->series_ns != run->boot_ns
		       ? " since the last rotation"
		       : "";
}

/* Has the session's collector write its profile, with `stop` for the last time, and tells of it. */
int steer_collector(const struct steering *steering, bool stop, struct err *err);
