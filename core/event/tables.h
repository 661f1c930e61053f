#pragma once

/* Look-ups in the CPU backends. */

#include "core/event/event.h"

#define TABLE_NAME_BYTES 48

struct table_event {
	u64 number;
	char name[TABLE_NAME_BYTES];
	char description[80];
	bool lacked; /* its family defines it, but this core does not implement it */
};

/* Steps through a backend's events, its base's first. Start with `{ .backend = backend }`. */
struct table_walk {
	const struct cpu_backend *backend, *table;
	const char *next;
	struct table_event event;
};

bool table_next_event(struct table_walk *walk);
/* By name, or by number when `name` is NULL. `backend` may be NULL. */
bool table_find_event(const struct cpu_backend *backend, const char *name, u64 number,
		      struct table_event *found);
/* The same, for a real core: its kernel may know that it lacks more than its table does. */
bool pmu_find_event(const struct pmu *pmu, const char *name, u64 number, struct table_event *found);
/* Copies the rest of the line that starts with the word `key`. `lines` may be NULL. */
bool table_find_line(const char *lines, const char *key, char *rest, size_t size);
bool table_find_stand_in(const struct cpu_backend *backend, const char *lacked, char *name,
			 size_t size);

/* The best match for a PMU's name and a core's identity from /proc/cpuinfo, or NULL. */
const struct cpu_backend *backend_detect(const char *pmu_name, const char *identity);
const struct cpu_backend *backend_named(const char *name); /* Cortex-A9, a9, arm/armv7-ca9 */
const struct cpu_backend *backend_after(const struct cpu_backend *after); /* by name; NULL first */
