//kconfig: config CPU_X86_INTEL
//kconfig:	bool "Intel's architectural events"
//kconfig:	default SET_FULL || SET_DEFAULT && TARGET_X86_64
//kconfig:	select FEATURE_CPU_TABLES
#include "arch/cpu/backend.h"

/* A number is the unit mask and then the event code, a byte each. */
static const char events[] =
	"3c cpu_cycles clock cycles of the core while it is not halted\n"
	"13c unhalted_reference_cycles cycles of a fixed clock while it is not halted\n"
	"c0 inst_retired instructions completed\n"
	"4f2e llc_refs accesses to the last cache level\n"
	"412e llc_misses misses in the last cache level\n"
	"c4 br_inst_retired branches completed\n"
	"c5 br_miss_pred_retired mispredicted branches completed\n";

static const struct cpu_backend x86_intel = {
	.name = "x86-Intel",
	.marks = "Intel",
	.oprofile_type = "i386/arch_perfmon",
	.events = events,
	.traits = CPU_FAMILY | CPU_CYCLE_COUNTER | CPU_UNIT_MASKS,
};
REGISTER(cpus, x86_intel);
