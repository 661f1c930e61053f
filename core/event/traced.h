#pragma once

/* Events of the kernel's tracing. Call these only if ENABLED(FEATURE_TRACEPOINTS). */

#include "core/event/event.h"

/* Parses GROUP:NAME, kprobe:FUNCTION or uprobe:FILE:FUNCTION. *rest follows the first colon. */
int traced_parse(struct event *event, const char *group, char **rest, struct err *err);

/*
 * Visits each GROUP:NAME that `only` chooses, which is a group, one tracepoint or NULL for all. Without
 * `in_full` it visits the groups. Returns 0 or -1.
 */
int traced_list(const char *only, bool in_full, void (*visit)(void *user, const char *name),
		void *user, struct err *err);

/* probes.c. Each makes a tracepoint, and returns its id or -1. */
int probe_kernel_function(const char *root, const char *function, struct err *err);
int probe_user_function(const char *root, const char *path, const char *function, struct err *err);
void probes_remove(void);   /* once their events are closed */
i32 probes_guard_pid(void); /* of the process that removes them if opbox is killed, or 0 */
