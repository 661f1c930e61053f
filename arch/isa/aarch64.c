//kconfig: config UNWIND_AARCH64
//kconfig:	bool "Stacks of aarch64 code"
//kconfig:	default TARGET_AARCH64 || TARGET_ARMV7 && SET_DEFAULT || SET_FULL

#include "arch/isa/isa.h"

static const struct pattern patterns[] = {
	{ 0xfc000000, 0x94000000, -4, PATTERN_CALL },          /* bl */
	{ 0xfefff000, 0xd63f0000, -4, PATTERN_INDIRECT_CALL }, /* blr, with or without a key */
	{ 0xfe407fe0, 0xa8007be0, 0, PATTERN_SAVE_LINK },      /* stp xN, x30, [sp] */
	{ 0xfe4003ff, 0xa80003fe, 0, PATTERN_SAVE_LINK },      /* stp x30, xN, [sp] */
	{ 0xfec003ff, 0xf80003fe, 0, PATTERN_SAVE_LINK },      /* str x30, [sp] */
	{ 0xff8003ff, 0xd10003ff, 0, PATTERN_BEFORE_SAVE },    /* sub sp, sp, #N */
	{ 0x3be003e0, 0x29a003e0, 0, PATTERN_BEFORE_SAVE },    /* stp A, B, [sp, #-N]! */
	{ 0x3bf00fe0, 0x38100fe0, 0, PATTERN_BEFORE_SAVE },    /* str A, [sp, #-N]! */
	{ 0xffe0001c, 0xd280000c, 0, PATTERN_BEFORE_SAVE },    /* mov x12, #N, for a large frame */
	{ 0xffffffff, 0xd2801168, 0, PATTERN_AND_NEXT },       /* mov x8, #139; svc 0 */
	{ 0xffffffff, 0xd4000001, 4, PATTERN_RT_SIGRETURN },
	{ 0xffffffff, 0xd2800ba8, 0, PATTERN_AND_NEXT }, /* mov x8, #93; svc 0 */
	{ 0xffffffff, 0xd4000001, 4, PATTERN_EXIT_THREAD },
	{ 0xffffffff, 0xaa1303e0, 4, PATTERN_AND_NEXT }, /* glibc: nop; mov x0, x19; cbnz x0 */
	{ 0xff00001f, 0xb5000000, 8, PATTERN_COROUTINE_END },
	{ 0xffffffff, 0xaa0003e0, -4, PATTERN_AND_NEXT }, /* Go: mov x0, x0; bl */
	{ 0xfc000000, 0x94000000, 0, PATTERN_COROUTINE_END },
	{ 0 },
};

static const struct isa aarch64 = {
	.machine = "aarch64",
	.elf_machine = EM_AARCH64,
	.elf_machine_32 = EM_ARM,
	.word_bytes = 8,
	.alignment = 4,
	.perf_register = { 31, 32, 29, NO_REGISTER, 30 },
	.dwarf_register = { 31, 32, 29, NO_REGISTER, 30 },
	.has_frame_chain = true,
	.signs_returns = true,
	.dex_registers = 1 << 19 | 1 << 20 | 1 << 22,
	.entry_bytes = 96,
	.prologue_bytes = 96,
	.signal_frame = { 560, 568, 544, 0, 552 },
	.patterns = patterns,
};
REGISTER(isas, aarch64);
