//kconfig: config CPU_CORTEX_A8
//kconfig:	bool "Cortex-A8"
//kconfig:	default SET_FULL || SET_DEFAULT && (TARGET_ARMV7 || TARGET_ARMV5)
//kconfig:	select FEATURE_ARM_EVENTS
#include "arch/cpu/arm_events.h"

static const char events[] = "40 write_buffer_full cycles with a full write buffer\n"
			     "41 l2_store_merged stores merged in the L2 cache\n"
			     "43 l2_access L2 cache accesses\n"
			     "44 l2_cache_miss L2 cache misses\n"
			     "45 axi_read_cycles transfers of data read from the bus\n"
			     "46 axi_write_cycles transfers of data written to the bus\n"
			     "47 memory_replay replays in the memory system\n"
			     "48 unaligned_access_replay replays for unaligned accesses\n"
			     "4c l1_neon_data NEON accesses that hit the L1 data cache\n"
			     "4e l2_neon NEON accesses to the L2 cache\n"
			     "4f l2_neon_hit NEON accesses that hit the L2 cache\n"
			     "50 l1_inst L1 instruction cache accesses\n"
			     "51 pc_return_mis_pred function returns predicted wrongly\n"
			     "54 pc_branch_executed predictable branches that were taken\n"
			     "55 op_executed operations run, several for some instructions\n"
			     "56 cycles_inst_stall cycles with no instruction to issue\n"
			     "58 cycles_neon_data_stall cycles waiting for data from NEON\n"
			     "59 cycles_neon_inst_stall cycles waiting for a full NEON queue\n"
			     "5a neon_cycles cycles with both NEON and the integer unit busy\n";

static const struct cpu_backend cortex_a8 = {
	.name = "Cortex-A8",
	.marks = "41:c08 cortex_a8",
	.oprofile_type = "arm/armv7",
	.base = &arm_events,
	.implements = "0-12",
	.events = events,
	.stand_ins = "l1i_cache l1_inst\nl2d_cache l2_access\nl2d_cache_refill l2_cache_miss\n",
	.errata = "a counter's overflow can be lost, which stops samples until it wraps (628216)",
	.counters = 4,
	.traits = CPU_CYCLE_COUNTER | CPU_NO_MODE_FILTER,
};
REGISTER(cpus, cortex_a8);
