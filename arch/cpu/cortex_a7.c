//kconfig: config CPU_CORTEX_A7
//kconfig:	bool "Cortex-A7"
//kconfig:	default SET_FULL || SET_DEFAULT && (TARGET_ARMV7 || TARGET_ARMV5)
//kconfig:	select FEATURE_ARM_EVENTS
#include "arch/cpu/arm_events.h"

static const char events[] =
	ARM_IN_ORDER_EVENTS "c3 prefetch_linefill_drop prefetched lines that were thrown away\n"
			    "c9 stall_sb_full writes that waited for a full store buffer\n"
			    "ca data_snooped data taken from another core\n";

static const struct cpu_backend cortex_a7 = {
	.name = "Cortex-A7",
	.marks = "41:c07 cortex_a7",
	.oprofile_type = "arm/armv7-ca7",
	.base = &arm_events,
	.implements = "0-19 1d 60-61 86-87",
	.events = events,
	.counters = 4,
	.traits = CPU_CYCLE_COUNTER,
};
REGISTER(cpus, cortex_a7);
