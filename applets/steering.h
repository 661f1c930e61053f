#pragma once

/* What dump and stop share. */

#include "applets/applet.h"
#include "applets/settings.h"

/* Has the session's collector write its profile, with `stop` for the last time, and tells of it. */
int steer_collector(const char *session_dir, bool stop, struct err *err);
