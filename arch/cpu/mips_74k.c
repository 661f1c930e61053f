//kconfig: config CPU_MIPS_74K
//kconfig:	bool "MIPS 74K"
//kconfig:	default SET_FULL || SET_DEFAULT && TARGET_MIPS
//kconfig:	select FEATURE_CPU_TABLES
#include "arch/cpu/backend.h"

/* Events of the odd counters have 0x80 added, as the kernel wants them. */
static const char events[] = "00 cpu_cycles clock cycles of the core\n"
			     "01 inst_retired instructions completed\n"
			     "02 predicted_jr_31 function returns that were predicted\n"
			     "82 jr_31_mispredictions function returns predicted wrongly\n"
			     "04 itlb_accesses instruction TLB look-ups\n"
			     "84 itlb_misses instruction TLB misses\n"
			     "06 icache_accesses instruction cache accesses\n"
			     "86 icache_misses instruction cache misses\n"
			     "07 icache_miss_stalls cycles waiting on an instruction cache miss\n"
			     "14 single_issue_cycles cycles that issued one instruction\n"
			     "94 dual_issue_cycles cycles that issued two instructions\n"
			     "17 dcache_load_accesses data cache reads\n"
			     "97 dcache_accesses data cache accesses\n"
			     "18 dcache_writebacks lines written back from the data cache\n"
			     "98 dcache_misses data cache misses\n"
			     "19 jtlb_data_accesses main TLB look-ups for data\n"
			     "99 jtlb_data_misses main TLB misses for data\n"
			     "9c l2_cache_accesses L2 cache accesses\n"
			     "1d l2_cache_misses L2 cache misses\n"
			     "27 cond_branch_insns conditional branches completed\n"
			     "a7 mispredicted_branch_insns conditional branches predicted wrongly\n"
			     "28 integer_insns integer instructions completed\n"
			     "a8 fpu_insns floating-point instructions completed\n"
			     "29 load_insns loads completed\n"
			     "a9 store_insns stores completed\n"
			     "2e uncached_load_insns uncached loads completed\n"
			     "ae uncached_store_insns uncached stores completed\n"
			     "b3 failed_sc_insns conditional stores that failed\n"
			     "35 no_insn_cycles cycles that completed no instruction\n"
			     "3a exceptions_taken exceptions entered\n";

static const struct cpu_backend mips_74k = {
	.name = "MIPS-74K",
	.marks = "74K",
	.oprofile_type = "mips/74K",
	.events = events,
	.counters = 4,
};
REGISTER(cpus, mips_74k);
