//kconfig: config CPU_CORTEX_A15
//kconfig:	bool "Cortex-A15"
//kconfig:	default SET_FULL || SET_DEFAULT && (TARGET_ARMV7 || TARGET_ARMV5)
//kconfig:	select FEATURE_ARM_EVENTS
#include "arch/cpu/arm_events.h"

static const struct cpu_backend cortex_a15 = {
	.name = "Cortex-A15",
	.marks = "41:c0f cortex_a15",
	.oprofile_type = "arm/armv7-ca15",
	.base = &arm_events,
	.implements = "0-5 8-b 10-1d 40-53 60-76 78-7e",
	.counters = 6,
	.traits = CPU_CYCLE_COUNTER,
};
REGISTER(cpus, cortex_a15);
