//kconfig: config CPU_ARM926
//kconfig:	bool "ARM926, which has no PMU"
//kconfig:	default SET_FULL || SET_DEFAULT && (TARGET_ARMV7 || TARGET_ARMV5)
//kconfig:	select FEATURE_CPU_TABLES
#include "arch/cpu/backend.h"

static const struct cpu_backend arm926 = {
	.name = "ARM926",
	.marks = "41:926",
	.oprofile_type = "timer",
	.traits = CPU_NO_PMU,
};
REGISTER(cpus, arm926);
