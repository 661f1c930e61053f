//kconfig: config CPU_CORTEX_A9
//kconfig:	bool "Cortex-A9"
//kconfig:	default SET_FULL || SET_DEFAULT && (TARGET_ARMV7 || TARGET_ARMV5)
//kconfig:	select FEATURE_ARM_EVENTS
#include "arch/cpu/arm_events.h"

static const char events[] = "50 co_lf_miss coherent line fills that went to memory\n"
			     "51 co_lf_hit coherent line fills served by another core\n"
			     "60 ic_dep_stall cycles waiting for the instruction cache\n"
			     "61 dc_dep_stall cycles waiting for the data cache\n"
			     "62 stall_main_tlb cycles waiting for the main TLB\n"
			     "63 strex_pass exclusive stores that succeeded\n"
			     "64 strex_fails exclusive stores that failed\n"
			     "65 data_evict lines evicted from the data cache\n"
			     "66 iss_no_disp cycles when nothing was issued\n"
			     "67 iss_empty cycles with an empty issue stage\n"
			     "68 ins_rename instructions renamed, wrong paths included\n"
			     "6e prd_fn_ret function returns that could be predicted\n"
			     "70 ins_main_exec instructions in the main unit\n"
			     "71 ins_snd_exec instructions in the second unit\n"
			     "72 ins_lsu instructions in the load/store unit\n"
			     "73 ins_fp_rr floating-point instructions renamed\n"
			     "74 ins_neon_rr NEON instructions renamed\n"
			     "80 stall_pld cycles waiting for a preload slot\n"
			     "81 stall_write cycles waiting for a write to memory\n"
			     "82 stall_ins_tlb cycles waiting on an instruction TLB miss\n"
			     "83 stall_data_tlb cycles waiting on a data TLB miss\n"
			     "86 stall_dmb cycles waiting for a DMB barrier\n"
			     "90 ins_isb ISB barriers\n"
			     "91 ins_dsb DSB barriers\n"
			     "92 ins_dmb DMB barriers\n"
			     "93 ext_irq external interrupts\n";

static const struct cpu_backend cortex_a9 = {
	.name = "Cortex-A9",
	.marks = "41:c09 cortex_a9",
	.oprofile_type = "arm/armv7-ca9",
	.base = &arm_events,
	.implements = "0-7 9-d f-12",
	.events = events,
	.stand_ins =
		"inst_retired instructions\ninst_spec ins_rename\nbr_return_retired prd_fn_ret\n",
	.approximate = "instructions is event 0x68, instructions renamed, which includes those on "
		       "mispredicted paths\n",
	.errata = "an event counter's overflow can be missed; cycles are not affected (ERR003719)",
	.counters = 6,
	.traits = CPU_CYCLE_COUNTER | CPU_NO_MODE_FILTER,
};
REGISTER(cpus, cortex_a9);
