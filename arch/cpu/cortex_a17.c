//kconfig: config CPU_CORTEX_A17
//kconfig:	bool "Cortex-A17 and A12"
//kconfig:	default SET_FULL || SET_DEFAULT && (TARGET_ARMV7 || TARGET_ARMV5)
//kconfig:	select FEATURE_ARM_EVENTS
#include "arch/cpu/arm_events.h"

static const struct cpu_backend cortex_a17 = {
	.name = "Cortex-A17",
	.marks = "41:c0e cortex_a17 41:c0d cortex_a12",
	.oprofile_type = "arm/armv7-ca17",
	.base = &arm_events,
	.implements = "0-5 8-b 10-19 1b-1d 40-41 50-51 66-6a 76",
	.counters = 6,
	.traits = CPU_CYCLE_COUNTER,
};
REGISTER(cpus, cortex_a17);
