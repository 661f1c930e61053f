//kconfig: config CPU_CORTEX_A35
//kconfig:	bool "Cortex-A35"
//kconfig:	default SET_FULL || SET_DEFAULT && (TARGET_AARCH64 || TARGET_ARMV7 || TARGET_ARMV5)
//kconfig:	select FEATURE_ARM_EVENTS
#include "arch/cpu/arm_events.h"

static const struct cpu_backend cortex_a35 = {
	.name = "Cortex-A35",
	.marks = "41:d04 cortex_a35",
	.oprofile_type = "arm/armv8-ca35",
	.base = &arm_events,
	.implements = "0-1b 1d 60-61 73-75 77 7a 86-87",
	.counters = 6,
	.traits = CPU_CYCLE_COUNTER | CPU_LISTS_EVENTS,
};
REGISTER(cpus, cortex_a35);
