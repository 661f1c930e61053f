//kconfig: config CPU_ARMV8
//kconfig:	bool "Any other Armv8 core"
//kconfig:	default SET_FULL || SET_DEFAULT && (TARGET_AARCH64 || TARGET_ARMV7 || TARGET_ARMV5)
//kconfig:	select FEATURE_ARM_EVENTS
#include "arch/cpu/arm_events.h"

static const struct cpu_backend armv8 = {
	.name = "Armv8",
	.marks = "armv8 armv9",
	.oprofile_type = "arm/armv8-pmuv3",
	.base = &arm_events,
	.implements = "0-3f",
	.traits = CPU_FAMILY | CPU_CYCLE_COUNTER | CPU_LISTS_EVENTS,
};
REGISTER(cpus, armv8);
