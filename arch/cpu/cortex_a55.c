//kconfig: config CPU_CORTEX_A55
//kconfig:	bool "Cortex-A55"
//kconfig:	default SET_FULL || SET_DEFAULT && (TARGET_AARCH64 || TARGET_ARMV7 || TARGET_ARMV5)
//kconfig:	select FEATURE_ARM_EVENTS
#include "arch/cpu/arm_events.h"

static const char events[] =
	"c2 l1d_cache_refill_prefetch L1 lines that the prefetcher brought in\n"
	"c9 br_cond_pred conditional branches predicted\n"
	"ca br_indirect_mis_pred indirect branches predicted wrongly\n"
	"cc br_cond_mis_pred conditional branches predicted wrongly\n"
	"e1 stall_frontend_cache cycles waiting on an instruction cache miss\n"
	"e2 stall_frontend_tlb cycles waiting on an instruction TLB miss\n"
	"e4 stall_backend_ilock cycles waiting for an earlier result\n"
	"e7 stall_backend_ld cycles waiting on a load\n"
	"e8 stall_backend_st cycles waiting on a store\n"
	"e9 stall_backend_ld_cache cycles waiting on a load's cache miss\n"
	"ea stall_backend_ld_tlb cycles waiting on a load's TLB miss\n";

static const struct cpu_backend cortex_a55 = {
	.name = "Cortex-A55",
	.marks = "41:d05 cortex_a55",
	.oprofile_type = "arm/armv8-ca55",
	.base = &arm_events,
	.implements = "0-43 50-67 70-7a 86-87",
	.events = events,
	.counters = 6,
	.traits = CPU_CYCLE_COUNTER | CPU_LISTS_EVENTS,
};
REGISTER(cpus, cortex_a55);
