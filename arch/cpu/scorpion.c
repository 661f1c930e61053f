//kconfig: config CPU_SCORPION
//kconfig:	bool "Qualcomm Scorpion"
//kconfig:	default SET_FULL || SET_DEFAULT && (TARGET_ARMV7 || TARGET_ARMV5)
//kconfig:	select FEATURE_ARM_EVENTS
#include "arch/cpu/arm_events.h"

/* The kernel's driver takes a region register, a code and a group in these numbers. */
static const char events[] = "10053 l1i_cache L1 instruction cache accesses\n"
			     "10052 l1i_cache_refill L1 instruction cache misses\n"
			     "12013 l1d_tlb L1 data TLB look-ups\n"
			     "12012 l1d_tlb_refill L1 data TLB misses\n"
			     "12021 l1i_tlb_refill L1 instruction TLB misses\n";

static const struct cpu_backend scorpion = {
	.name = "Scorpion",
	.marks = "51:00f 51:02d scorpion",
	.oprofile_type = "arm/armv7-scorpion",
	.base = &arm_events,
	.implements = "3-4 6-12",
	.events = events,
	.counters = 4,
	.traits = CPU_CYCLE_COUNTER | CPU_NO_MODE_FILTER | CPU_TABLE_PARTIAL,
};
REGISTER(cpus, scorpion);
