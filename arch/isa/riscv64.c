//kconfig: config UNWIND_RISCV64
//kconfig:	bool "Stacks of riscv64 code"
//kconfig:	default TARGET_RISCV64 || SET_FULL

#include "arch/isa/isa.h"

static const struct pattern patterns[] = {
	{ 0x00000dff, 0x000000ef, -4, PATTERN_CALL },          /* jal ra or t0 */
	{ 0x00007dff, 0x000000e7, -4, PATTERN_CALL },          /* jalr ra or t0, as after auipc */
	{ 0xfff07fff, 0x000000e7, -4, PATTERN_INDIRECT_CALL }, /* jalr rN */
	{ 0x0000f07f, 0x00009002, -2, PATTERN_INDIRECT_CALL }, /* c.jalr */
	{ 0x01fff07f, 0x00113023, 0, PATTERN_SAVE_LINK },      /* sd ra, N(sp) */
	{ 0x0000e07f, 0x0000e006, 0, PATTERN_SAVE_LINK },      /* c.sdsp ra */
	{ 0x80ffffff, 0x80010113, 0, PATTERN_BEFORE_SAVE },    /* addi sp, sp, -16N */
	{ 0x0000ff83, 0x00007101, 0, PATTERN_BEFORE_SAVE },    /* c.addi16sp -N */
	{ 0x0000ffbf, 0x00001101, 0, PATTERN_BEFORE_SAVE },    /* c.addi sp, -16N */
	{ 0x80000fff, 0x800002b7, 0, PATTERN_BEFORE_SAVE },    /* lui t0, -N, for a large frame */
	{ 0x0000ff83, 0x00007281, 0, PATTERN_BEFORE_SAVE },    /* c.lui */
	{ 0xffffffff, 0x08b00893, 0, PATTERN_AND_NEXT },       /* li a7, 139; ecall */
	{ 0xffffffff, 0x00000073, 4, PATTERN_RT_SIGRETURN },
	{ 0xffffffff, 0x05d00893, 0, PATTERN_AND_NEXT }, /* li a7, 93; ecall */
	{ 0xffffffff, 0x00000073, 4, PATTERN_EXIT_THREAD },
	{ 0 },
};

/* AUX is t0, the link register of the helpers that -msave-restore calls. */
static const struct isa riscv64 = {
	.machine = "riscv64",
	.elf_machine = EM_RISCV,
	.word_bytes = 8,
	.alignment = 2,
	.perf_register = { 2, 0, 8, 5, 1 },
	.dwarf_register = { 2, NO_REGISTER, 8, 5, 1 },
	.entry_bytes = 96,
	.prologue_bytes = 160,
	.signal_frame = { 320, 304, 368, 344, 312 },
	.patterns = patterns,
};
REGISTER(isas, riscv64);
