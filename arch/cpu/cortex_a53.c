//kconfig: config CPU_CORTEX_A53
//kconfig:	bool "Cortex-A53"
//kconfig:	default SET_FULL || SET_DEFAULT && (TARGET_AARCH64 || TARGET_ARMV7 || TARGET_ARMV5)
//kconfig:	select FEATURE_ARM_EVENTS
#include "arch/cpu/arm_events.h"

static const char events[] = ARM_IN_ORDER_EVENTS
	"c3 prefetch_linefill_drop times that the instruction cache was throttled\n"
	"c7 stall_sb_full writes that waited for a full store buffer\n"
	"c8 ext_snoop data taken from another core\n"
	"c9 br_cond conditional branches\n"
	"ca br_indirect_mispred indirect branches predicted wrongly\n"
	"cc br_cond_mispred conditional branches predicted wrongly\n"
	"e1 ic_dep_stall cycles waiting on an instruction cache miss\n"
	"e2 iutlb_dep_stall cycles waiting on an instruction TLB miss\n"
	"e4 other_interlock_stall cycles waiting for an integer result\n"
	"e5 agu_dep_stall cycles waiting for an address\n"
	"e6 simd_dep_stall cycles waiting for a NEON or floating-point result\n"
	"e7 ld_dep_stall cycles waiting on a load miss\n"
	"e8 st_dep_stall cycles waiting on a store\n";

static const struct cpu_backend cortex_a53 = {
	.name = "Cortex-A53",
	.marks = "41:d03 cortex_a53",
	.oprofile_type = "arm/armv8-ca53",
	.base = &arm_events,
	.implements = "0-d f-1a 1d 60-61 7a 86-87",
	.events = events,
	.counters = 6,
	.traits = CPU_CYCLE_COUNTER | CPU_LISTS_EVENTS,
};
REGISTER(cpus, cortex_a53);
