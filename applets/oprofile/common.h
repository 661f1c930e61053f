#pragma once

/* What the OProfile commands share. Each one's Kconfig entry selects FEATURE_OPROFILE_NAMES. */

#include "applets/applet.h"
#include "core/session/session.h"

/* A session is DIR/samples/NAME, and the name of the one being recorded is "current". */
#define OPERF_SESSION_DIR OPERF_DIR
#define OPCONTROL_SESSION_DIR OPROFILE_DIR
#define ANDROID_SESSION_DIR OPROFILE_ANDROID_DIR

/* Where the reporting commands look without --session-dir: the first of those that exists. */
const char *op_default_session_dir(void);

int op_write_version(const char *command); /* on standard output; returns EXIT_DONE */
/* Prints on standard error the findings not yet shown, each as one `warning:` line. */
void op_show_findings(struct findings *findings);
/* Prints the error and returns 1, which OProfile also gives for wrong usage. */
int op_fail(const char *command, const struct err *err);
/*
 * An applet's `main`, for one that has `options` and `run`: as opbox's own way, but with op_fail.
 * A --help that the table does not claim goes to standard output, with status 0.
 */
int op_main(const struct applet *self, char **argv);
