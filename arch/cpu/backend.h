#pragma once

/* What is known about one kind of core, or about a family of them. */

#include "core/base/registry.h"
#include "core/base/util.h"

/* Arm's numbers below this mean the same on every core, so one that is left out is missing. */
#define COMMON_EVENTS 0x40

enum cpu_trait {
	CPU_FAMILY = 1, /* stands in for the cores of its kind that have no backend */
	CPU_NO_PMU = 2,
	CPU_NO_MODE_FILTER = 4, /* cannot tell user from kernel mode */
	CPU_CYCLE_COUNTER = 8,  /* has one besides `counters` */
	CPU_TABLE_PARTIAL = 16, /* what `implements` leaves out is unknown, not missing */
	CPU_LISTS_EVENTS = 32,  /* it tells the kernel which common events it has, and so sysfs */
	CPU_UNIT_MASKS = 64,
};

struct cpu_backend {
	const char *name;
	/*
	 * Words, any of which marks this core: the end of the kernel's name for its PMU, Arm's
	 * IMPLEMENTER:PART, or part of the vendor, model or ISA in /proc/cpuinfo.
	 */
	const char *marks;
	const char *oprofile_type;
	const struct cpu_backend *base; /* whose events it shares */
	/* Which of those it has, as hex ranges such as "0-5 8"; NULL for all. */
	const char *implements;
	/* Lines of "NUMBER NAME DESCRIPTION", the number in hex. May be NULL, as may the next three. */
	const char *events;
	/* Lines of "LACKED NEAREST": names of events that answer the same question. */
	const char *stand_ins;
	/* Lines of "NAME HOW": what such an event really counts on this core. */
	const char *approximate;
	const char *errata;
	u8 counters; /* 0 when it varies */
	u8 traits;
};

REGISTRY(struct cpu_backend, cpus);
