#pragma once

/* Reads a recording's settings, and describes them and the device for the profile. */

#include "core/source/source.h"

/* Fills all of the plan but its events. Settings that make no sense are usage errors. */
int request_read(const struct recording *request, struct plan *plan, enum unwind_mode *unwind,
		 struct err *err);
int request_read_interval(const char *text, struct plan *plan, struct err *err);
void request_describe(const struct recording *request, const struct machine *machine,
		      struct profile_run *run);
/* From the value of --timeline, or NULL. */
int request_read_timeline(const char *text, u64 *bytes, struct err *err);
