//kconfig: config CPU_KRAIT
//kconfig:	bool "Qualcomm Krait"
//kconfig:	default SET_FULL || SET_DEFAULT && (TARGET_ARMV7 || TARGET_ARMV5)
//kconfig:	select FEATURE_ARM_EVENTS
#include "arch/cpu/arm_events.h"

/* The kernel's driver takes a region register, a code and a group in these numbers. */
static const char events[] = "10011 l1i_cache L1 instruction cache accesses\n"
			     "10010 l1i_cache_refill L1 instruction cache misses\n"
			     "12222 l1i_tlb L1 instruction TLB look-ups\n"
			     "12210 l1d_tlb L1 data TLB look-ups\n";

static const struct cpu_backend krait = {
	.name = "Krait",
	.marks = "51:04d 51:06f krait",
	.oprofile_type = "arm/armv7-krait",
	.base = &arm_events,
	.implements = "3-4 8 c 10-12",
	.events = events,
	.errata = "some versions do not count pc_write_retired (qcom,no-pc-write)",
	.counters = 4,
	.traits = CPU_CYCLE_COUNTER | CPU_TABLE_PARTIAL,
};
REGISTER(cpus, krait);
