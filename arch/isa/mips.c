//kconfig: config UNWIND_MIPS
//kconfig:	bool "Stacks of MIPS32 code"
//kconfig:	default TARGET_MIPS || SET_FULL

#include "arch/isa/isa.h"

/* A signal frame gives each register 64 bits. */
#define SAVED_AT(offset) ((offset) + 4 * (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
#define SAVED(number) SAVED_AT(40 + 8 * (number))

static const struct pattern patterns[] = {
	/* A call returns past its delay slot. */
	{ 0xfc000000, 0x0c000000, -8, PATTERN_CALL },          /* jal */
	{ 0xfc1c0000, 0x04100000, -8, PATTERN_CALL },          /* bal */
	{ 0xfc1ff83f, 0x0000f809, -8, PATTERN_INDIRECT_CALL }, /* jalr */
	{ 0xffff8000, 0xafbf0000, 0, PATTERN_SAVE_LINK },      /* sw ra, N(sp) */
	{ 0xffff8000, 0x27bd8000, 0, PATTERN_BEFORE_SAVE },    /* addiu sp, sp, -N */
	{ 0xffffffff, 0x24021017, 0, PATTERN_AND_NEXT },       /* li v0, 4119; syscall */
	{ 0xffffffff, 0x0000000c, 4, PATTERN_SIGRETURN },
	{ 0xffffffff, 0x24021061, 0, PATTERN_AND_NEXT }, /* li v0, 4193; syscall */
	{ 0xffffffff, 0x0000000c, 4, PATTERN_RT_SIGRETURN },
	{ 0xffffffff, 0x24020fa1, 0, PATTERN_AND_NEXT }, /* li v0, 4001; syscall */
	{ 0xffffffff, 0x0000000c, 4, PATTERN_EXIT_THREAD },
	{ 0 },
};

static const struct isa mips32 = {
	.machine = "mips",
	.elf_machine = EM_MIPS,
	.elf_machine_32 = EM_MIPS,
	.word_bytes = 4,
	.alignment = 4,
	.perf_register = { 29, 0, 30, NO_REGISTER, 31 },
	.dwarf_register = { 29, NO_REGISTER, 30, NO_REGISTER, 31 },
	.entry_bytes = 128,
	.prologue_bytes = 200,
	.signal_frame = { SAVED(29), SAVED_AT(32), SAVED(30), 0, SAVED(31) },
	.rt_signal_shift = 152,
	.patterns = patterns,
};
REGISTER(isas, mips32);
