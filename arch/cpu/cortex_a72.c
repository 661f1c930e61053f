//kconfig: config CPU_CORTEX_A72
//kconfig:	bool "Cortex-A72"
//kconfig:	default SET_FULL || SET_DEFAULT && (TARGET_AARCH64 || TARGET_ARMV7 || TARGET_ARMV5)
//kconfig:	select FEATURE_ARM_EVENTS
#include "arch/cpu/arm_events.h"

static const struct cpu_backend cortex_a72 = {
	.name = "Cortex-A72",
	.marks = "41:d08 cortex_a72",
	.oprofile_type = "arm/armv8-ca72",
	.base = &arm_events,
	.implements = "0-5 8-b 10-1d 40-87",
	.counters = 6,
	.traits = CPU_CYCLE_COUNTER | CPU_LISTS_EVENTS,
};
REGISTER(cpus, cortex_a72);
