//kconfig: config CPU_MIPS_24K
//kconfig:	bool "MIPS 24K, 34K and 1004K"
//kconfig:	default SET_FULL || SET_DEFAULT && TARGET_MIPS
//kconfig:	select FEATURE_CPU_TABLES
#include "arch/cpu/backend.h"

/* Events of the odd counters have 0x80 added, as the kernel wants them. */
static const char events[] = "00 cpu_cycles clock cycles of the core\n"
			     "01 inst_retired instructions completed\n"
			     "02 branch_insns branches completed\n"
			     "82 mispredicted_branch_insns branches predicted wrongly\n"
			     "05 itlb_accesses instruction TLB look-ups\n"
			     "85 itlb_misses instruction TLB misses\n"
			     "06 dtlb_accesses data TLB look-ups\n"
			     "86 dtlb_misses data TLB misses\n"
			     "09 icache_accesses instruction cache accesses\n"
			     "89 icache_misses instruction cache misses\n"
			     "0a dcache_accesses data cache accesses\n"
			     "0b dcache_misses data cache misses\n"
			     "14 prefetch_insns prefetch instructions completed\n"
			     "95 l2_cache_accesses L2 cache accesses\n"
			     "16 l2_cache_misses L2 cache misses\n";

static const struct cpu_backend mips_24k = {
	.name = "MIPS-24K",
	.marks = "24K 34K 1004K",
	.oprofile_type = "mips/24K",
	.events = events,
	.counters = 2,
};
REGISTER(cpus, mips_24k);
