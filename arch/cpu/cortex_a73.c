//kconfig: config CPU_CORTEX_A73
//kconfig:	bool "Cortex-A73"
//kconfig:	default SET_FULL || SET_DEFAULT && (TARGET_AARCH64 || TARGET_ARMV7 || TARGET_ARMV5)
//kconfig:	select FEATURE_ARM_EVENTS
#include "arch/cpu/arm_events.h"

static const char events[] = "c0 lf_stall line fills that stalled instruction fetch\n"
			     "c1 ptw_stall page table walks that stalled instruction fetch\n"
			     "e0 mmu_ptw cycles walking page tables\n"
			     "ea tlb_access main TLB look-ups\n"
			     "eb tlb_miss main TLB misses\n";

static const struct cpu_backend cortex_a73 = {
	.name = "Cortex-A73",
	.marks = "41:d09 cortex_a73",
	.oprofile_type = "arm/armv8-ca73",
	.base = &arm_events,
	.implements = "0-5 8-e 10-19 1b-1d 40-41 50-51 66-75 77 7a-7e",
	.events = events,
	.counters = 6,
	.traits = CPU_CYCLE_COUNTER | CPU_LISTS_EVENTS,
};
REGISTER(cpus, cortex_a73);
