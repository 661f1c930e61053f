#pragma once

/* What is known about one kind of core, or about a family of them. */

#include "core/base/registry.h"
#include "core/base/util.h"

enum cpu_trait {
	CPU_FAMILY = 1, /* stands in for the cores of its kind that have no backend */
	CPU_NO_PMU = 2,
	CPU_NO_MODE_FILTER = 4, /* cannot tell user from kernel mode */
	CPU_CYCLE_COUNTER = 8,  /* has one besides `counters` */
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
	/* Lines of "NUMBER NAME DESCRIPTION", the number in hex. May be NULL, as may the next three. */
	const char *events;
	/* Lines of "LACKED NEAREST": names of events that answer the same question. */
	const char *stand_ins;
	/* Lines of "NAME HOW": what such an event really counts on this core. */
	const char *approximate;
	const char *errata;
	u64 lacks; /* the base's events below 0x40 that this core does not implement, a bit each */
	u8 counters; /* 0 when it varies */
	u8 traits;
};

#define EVENT_BIT(number) (1ULL << (number))
#define EVENTS_FROM(number) (~0ULL << (number))
#define EVENT_RANGE(first, last) (EVENTS_FROM(first) & ~EVENTS_FROM((last) + 1))

REGISTRY(struct cpu_backend, cpus);

#define CPU_BACKEND(id, ...)                                                                       \
	static const struct cpu_backend cpu_##id = { __VA_ARGS__ };                                \
	REGISTER(cpus, cpu_##id)
