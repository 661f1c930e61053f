#pragma once

#include "core/base/util.h"

/* Why something failed, as one line for the user: "CAUSE; NEXT STEP". */
struct err {
	int code;   /* -errno, or 0 when no system call was at fault */
	bool usage; /* the command line was wrong */
	char text[512];
};

/* Each fills `err` and returns -1. An argument may be err->text itself. */
int err_set(struct err *err, const char *format, ...) PRINTF(2, 3);
int err_usage(struct err *err, const char *format, ...) PRINTF(2, 3);
/* Gives "cannot ACTION: REASON; NEXT STEP", with the last two chosen by `code` (-errno). */
int err_sys(struct err *err, int code, const char *action, ...) PRINTF(3, 4);
int err_memory(struct err *err);
/* Refuses what the build has left out, and names the Kconfig symbol that brings it. */
int err_lacks(struct err *err, const char *what, const char *symbol);
