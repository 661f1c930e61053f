#pragma once

/* What becomes of the command once the measuring is over and its result is safe. */

#include "core/task/target.h"

enum parting {
	PART_LATER = 0, /* it runs on until it ends, --duration is over or a signal comes */
	PART_NOW = 1,
	PART_QUIETLY = 2, /* the result has told of it, and standard error must stay JSON */
};

/*
 * Waits for the command, if there is one, and tells what was done to it. Returns the applet's exit
 * status. A `failure` is told before the wait, which may be long; where it is not, this returns -1.
 */
int part_with_command(const char *applet, struct target *target, unsigned parting,
		      const struct err *failure);
