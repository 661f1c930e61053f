//kconfig: config CPU_RISCV_SBI
//kconfig:	bool "RISC-V through SBI"
//kconfig:	default SET_FULL || SET_DEFAULT && TARGET_RISCV64
//kconfig:	select FEATURE_CPU_TABLES
#include "arch/cpu/backend.h"

/* Firmware maps the generic hardware events. The top bit selects those that it counts itself. */
static const char events[] =
	"8000000000000000 fw_misaligned_load misaligned loads that trapped to firmware\n"
	"8000000000000001 fw_misaligned_store misaligned stores that trapped to firmware\n"
	"8000000000000002 fw_access_load load access faults\n"
	"8000000000000003 fw_access_store store access faults\n"
	"8000000000000004 fw_illegal_insn instructions that trapped as illegal\n"
	"8000000000000005 fw_set_timer calls to set the timer\n"
	"8000000000000006 fw_ipi_sent interrupts sent to other harts\n"
	"8000000000000007 fw_ipi_received interrupts from other harts\n"
	"8000000000000008 fw_fence_i_sent instruction fences asked of other harts\n"
	"8000000000000009 fw_fence_i_received instruction fences asked by other harts\n"
	"800000000000000a fw_sfence_vma_sent TLB flushes asked of other harts\n"
	"800000000000000b fw_sfence_vma_received TLB flushes asked by other harts\n";

static const struct cpu_backend riscv_sbi = {
	.name = "RISC-V",
	.marks = "rv64 riscv64 riscv",
	.oprofile_type = "riscv/sbi",
	.events = events,
	.errata = "without the Sscofpmf extension it cannot sample, or tell user from kernel",
	.traits = CPU_FAMILY | CPU_CYCLE_COUNTER,
};
REGISTER(cpus, riscv_sbi);
