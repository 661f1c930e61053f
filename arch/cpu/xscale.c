//kconfig: config CPU_XSCALE
//kconfig:	bool "XScale"
//kconfig:	default SET_FULL || SET_DEFAULT && TARGET_ARMV5
//kconfig:	select FEATURE_CPU_TABLES
#include "arch/cpu/backend.h"

static const char events[] = "00 ifu_ifetch_miss instruction cache misses\n"
			     "01 cycles_ifu_mem_stall cycles waiting for an instruction\n"
			     "02 cycles_data_stall cycles waiting for an earlier result\n"
			     "03 itlb_miss instruction TLB misses\n"
			     "04 dtlb_miss data TLB misses\n"
			     "05 br_inst_executed branches, taken or not\n"
			     "06 br_inst_miss_pred branches predicted wrongly\n"
			     "07 insn_executed instructions completed\n"
			     "0a dcache_access data cache accesses\n"
			     "0b dcache_miss data cache misses\n"
			     "0c dcache_wb half lines written back from the data cache\n"
			     "0d pc_change jumps that keep the mode\n"
			     "fe cpu_cycles clock cycles of the core\n";

static const struct cpu_backend xscale1 = {
	.name = "XScale1",
	.marks = "xscale1",
	.oprofile_type = "arm/xscale1",
	.events = events,
	.counters = 2,
	.traits = CPU_CYCLE_COUNTER | CPU_NO_MODE_FILTER,
};
REGISTER(cpus, xscale1);

static const struct cpu_backend xscale2 = {
	.name = "XScale2",
	.marks = "xscale2",
	.oprofile_type = "arm/xscale2",
	.events = events,
	.counters = 4,
	.traits = CPU_CYCLE_COUNTER | CPU_NO_MODE_FILTER,
};
REGISTER(cpus, xscale2);
