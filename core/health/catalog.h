#pragma once

/* The events that this machine offers, each tried for real. */

#include "core/event/event.h"

struct catalog_entry {
	const char *name, *description;
	const char *kind; /* software, hardware, cache, core or sysfs */
	bool has_number;
	u64 number;
	bool counts, samples;
};

typedef void catalog_visitor(void *user, const struct catalog_entry *entry);

/*
 * Visits the events of one kind of core, or for a NULL `pmu` the software events. Cache events that
 * the kernel does not map, and events that the core lacks, are left out.
 */
void catalog_walk(const struct machine *machine, const struct pmu *pmu, struct findings *findings,
		  catalog_visitor *visit, void *user);
