#pragma once

#include "arch/cpu/backend.h"

/* The events that Armv7 and Armv8 number alike. Each core says which of them it implements. */
extern const struct cpu_backend arm_events;

/* What the in-order cores A5, A7 and A53 have besides. */
#define ARM_IN_ORDER_EVENTS                                                                        \
	"c0 ext_mem_req requests to external memory\n"                                             \
	"c1 ext_mem_req_nc uncached requests to external memory\n"                                 \
	"c2 prefetch_linefill cache lines that the prefetcher brought in\n"                        \
	"c4 read_alloc_enter switches to read-allocate mode\n"                                     \
	"c5 read_alloc cycles in read-allocate mode\n"
