#pragma once

/*
 * --app from adb shell. Only an app's own user may profile it, so a copy of opbox does the work
 * through run-as, and its profile is brought back. Call these only if ENABLED(FEATURE_APP).
 */

#include "applets/applet.h"
#include "core/task/target.h"

#define APP_IS_LOCAL (-2) /* in place of an exit status: this process can do the work itself */

/* Each returns APP_IS_LOCAL, an exit status or -1. `request` holds the `options` that are passed on. */
struct app_call {
	struct target_request *target;
	const struct option *options;
	const void *request;
	const char *session_dir, *output;
};

int app_record(const struct app_call *call, struct err *err);
int app_start(const struct app_call *call, struct err *err);
int app_count(const struct app_call *call, struct err *err);
/* For a session whose collector is an app's: runs `words` there. Its profile goes to `output`, if any. */
int app_steer(const char *session_dir, const char *const *words, const char *output,
	      struct err *err);
