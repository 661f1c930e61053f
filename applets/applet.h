#pragma once

/* What all commands share: how one is declared, and how it prints and fails. */

#include "applets/options.h"
#include "core/base/registry.h"
#include "core/profile/findings.h"

enum { EXIT_DONE, EXIT_FAILED, EXIT_USAGE, EXIT_NOT_RUNNING };

struct applet {
	const char *name;
	const char *summary; /* under 60 characters, for lists */
	const char *usage;   /* what follows the name */
	const char *example; /* whole command lines */
	const struct option *options;
	unsigned style; /* enum option_style */
	size_t request_bytes;
	/* Gets a zeroed request with the options parsed into it; returns the exit status, or -1. */
	int (*run)(void *request, char **operands, struct err *err);
	/* In place of all that, for a command with conventions of its own. */
	int (*main)(const struct applet *self, char **argv);
};

REGISTRY(struct applet, applets);

#define APPLET(id, ...)                                                                            \
	static const struct applet applet_##id = { __VA_ARGS__ };                                  \
	REGISTER(applets, applet_##id)

/* Both are flushed when the applet returns, and an error on the first then fails it. */
extern struct out standard_output, standard_error;

int applet_run(const struct applet *applet, char **argv); /* returns the exit status */
void applet_write_help(const struct applet *applet, struct out *out);
/* One line on standard error, at once, safe for names from the device. */
void applet_say(const char *format, ...) PRINTF(1, 2);
/* Prints on standard error the findings not yet shown. */
void applet_show_findings(struct findings *findings);
/* Reads a --format that may be text (also for NULL) or json. */
int applet_wants_json(const char *format, bool *json, struct err *err);
/* The applet that follows `after` by name (the first, for NULL), or NULL. */
const struct applet *applet_after(const struct applet *after);
const struct applet *applet_named(const char *name); /* or NULL */
/* The applet that a link of this name runs, after any prefix; or NULL. */
const struct applet *applet_for_program(const char *program);
