//kconfig: config CPU_ARM11
//kconfig:	bool "ARM1136, ARM1176 and ARM11 MPCore"
//kconfig:	default SET_FULL || SET_DEFAULT && (TARGET_ARMV7 || TARGET_ARMV5)
//kconfig:	select FEATURE_CPU_TABLES
#include "arch/cpu/backend.h"

static const char shared_events[] = "00 ifu_ifetch_miss instruction cache misses\n"
				    "01 cycles_ifu_mem_stall cycles waiting for an instruction\n"
				    "02 cycles_data_stall cycles waiting for an earlier result\n"
				    "03 itlb_miss instruction micro-TLB misses\n"
				    "04 dtlb_miss data micro-TLB misses\n"
				    "05 br_inst_executed branches, taken or not\n"
				    "ff cpu_cycles clock cycles of the core\n";

static const char single_core_events[] =
	"06 br_inst_miss_pred branches predicted wrongly\n"
	"07 insn_executed instructions completed\n"
	"09 dcache_access data cache accesses to cacheable memory\n"
	"0a dcache_access_all all data cache accesses\n"
	"0b dcache_miss data cache misses\n"
	"0c dcache_wb half lines written back from the data cache\n"
	"0d pc_change jumps that keep the mode\n"
	"0f tlb_miss main TLB misses\n"
	"10 exp_external data accesses that leave the core\n"
	"11 lsu_stall cycles with a full load/store queue\n"
	"12 write_drain times that the write buffer was emptied\n";

static const char arm1176_events[] =
	"23 proc_call_exec function calls\n"
	"24 proc_ret_exec function returns\n"
	"25 proc_ret_exec_pred function returns predicted rightly\n"
	"26 proc_ret_exec_pred_incorrect function returns predicted wrongly\n";

static const char mpcore_events[] = "06 br_inst_not_pred branches not predicted\n"
				    "07 br_inst_miss_pred branches predicted wrongly\n"
				    "08 insn_executed instructions completed\n"
				    "0a dcache_read data cache reads\n"
				    "0b dcache_read_miss data cache read misses\n"
				    "0c dcache_write data cache writes\n"
				    "0d dcache_write_miss data cache write misses\n"
				    "0e dcache_line_eviction lines evicted from the data cache\n"
				    "0f pc_change jumps that keep the mode\n"
				    "10 tlb_miss main TLB misses\n"
				    "11 exp_external data accesses that leave the core\n"
				    "12 lsu_stall cycles with a full load/store queue\n"
				    "13 write_drain times that the write buffer was emptied\n";

static const struct cpu_backend shared = { .events = shared_events };
static const struct cpu_backend single_core = { .base = &shared, .events = single_core_events };

static const struct cpu_backend arm1136 = {
	.name = "ARM1136",
	.marks = "41:b36 armv6_1136",
	.oprofile_type = "arm/armv6",
	.base = &single_core,
	.counters = 2,
	.traits = CPU_CYCLE_COUNTER | CPU_NO_MODE_FILTER,
};
REGISTER(cpus, arm1136);

static const struct cpu_backend arm1176 = {
	.name = "ARM1176",
	.marks = "41:b76 armv6_1176",
	.oprofile_type = "arm/armv6",
	.base = &single_core,
	.events = arm1176_events,
	.counters = 2,
	.traits = CPU_CYCLE_COUNTER | CPU_NO_MODE_FILTER,
};
REGISTER(cpus, arm1176);

static const struct cpu_backend mpcore = {
	.name = "ARM11-MPCore",
	.marks = "41:b02 mpcore",
	.oprofile_type = "arm/mpcore",
	.base = &shared,
	.events = mpcore_events,
	.counters = 2,
	.traits = CPU_CYCLE_COUNTER | CPU_NO_MODE_FILTER,
};
REGISTER(cpus, mpcore);
