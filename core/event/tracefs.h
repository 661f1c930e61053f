#pragma once

/* The kernel's tracepoints, as tracefs describes them. Call these only if ENABLED(TRACEFS). */

#include "core/base/err.h"

/* Where a field lies in a tracepoint's raw sample. */
struct trace_field {
	const char *name;
	u32 offset, bytes; /* no bytes: this kernel's tracepoint lacks it */
};

/* Where tracefs is mounted; NULL, with `err` set, if it is not or this user may not read it. */
const char *tracefs_root(struct err *err);
/*
 * Returns the tracepoint's id, which is the config of a PERF_TYPE_TRACEPOINT event, or -errno. It
 * finds the fields by their names.
 */
int tracepoint_find(const char *root, const char *group, const char *name,
		    struct trace_field *fields, u32 count);
