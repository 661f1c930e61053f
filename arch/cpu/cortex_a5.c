//kconfig: config CPU_CORTEX_A5
//kconfig:	bool "Cortex-A5"
//kconfig:	default SET_FULL || SET_DEFAULT && (TARGET_ARMV7 || TARGET_ARMV5)
//kconfig:	select FEATURE_ARM_EVENTS
#include "arch/cpu/arm_events.h"

static const char events[] =
	ARM_IN_ORDER_EVENTS "c3 prefetch_linefill_drop prefetched lines that were thrown away\n"
			    "c9 stall_sb_full writes that waited for a full store buffer\n";

static const struct cpu_backend cortex_a5 = {
	.name = "Cortex-A5",
	.marks = "41:c05 cortex_a5",
	.oprofile_type = "arm/armv7-ca5",
	.base = &arm_events,
	.implements = "0-15 86-87",
	.events = events,
	.counters = 2,
	.traits = CPU_CYCLE_COUNTER | CPU_NO_MODE_FILTER,
};
REGISTER(cpus, cortex_a5);
