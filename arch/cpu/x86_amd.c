//kconfig: config CPU_X86_AMD
//kconfig:	bool "The events of all AMD cores"
//kconfig:	default SET_FULL || SET_DEFAULT && TARGET_X86_64
//kconfig:	select FEATURE_CPU_TABLES
#include "arch/cpu/backend.h"

static const char events[] =
	"76 cpu_cycles clock cycles of the core while it is not halted\n"
	"c0 retired_instructions instructions completed\n"
	"c2 retired_branch_instructions branches completed\n"
	"c3 retired_mispredicted_branch_instructions mispredicted branches completed\n"
	"c4 retired_taken_branch_instructions taken branches completed\n";

static const struct cpu_backend x86_amd = {
	.name = "x86-AMD",
	.marks = "AMD",
	.oprofile_type = "x86-64/generic",
	.events = events,
	.traits = CPU_FAMILY | CPU_UNIT_MASKS,
};
REGISTER(cpus, x86_amd);
