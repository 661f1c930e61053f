//kconfig: config UNWIND_ARM
//kconfig:	bool "Stacks of ARM and Thumb code"
//kconfig:	default TARGET_ARMV5 || TARGET_ARMV7 || TARGET_AARCH64 || SET_FULL

#include "arch/isa/isa.h"

#define THUMB true /* the first halfword is the low one */

static const struct pattern patterns[] = {
	{ 0x0f000000, 0x0b000000, -4, PATTERN_CALL },                 /* bl */
	{ 0xfe000000, 0xfa000000, -4, PATTERN_CALL },                 /* blx */
	{ 0x0ffffff0, 0x012fff30, -4, PATTERN_INDIRECT_CALL },        /* blx rN */
	{ 0x0fffffff, 0x01a0e00f, -8, PATTERN_INDIRECT_CALL },        /* mov lr, pc */
	{ 0xc000f800, 0xc000f000, -4, PATTERN_CALL, THUMB },          /* bl, blx */
	{ 0x0000ff87, 0x00004780, -2, PATTERN_INDIRECT_CALL, THUMB }, /* blx rN */

#ifdef CONFIG_UNWIND_CODE
	{ 0xffff4000, 0xe92d4000, 0, PATTERN_SAVE_LINK },          /* push {lr, ...} */
	{ 0xffdff000, 0xe50de000, 0, PATTERN_SAVE_LINK },          /* str lr, [sp, #-N]! */
	{ 0xfffff000, 0xe58de000, 0, PATTERN_SAVE_LINK },          /* str lr, [sp, #N] */
	{ 0x0000ff00, 0x0000b500, 0, PATTERN_SAVE_LINK, THUMB },   /* push {lr, ...} */
	{ 0xe000ffff, 0x4000e92d, 0, PATTERN_SAVE_LINK, THUMB },   /* push.w {lr, ...} */
	{ 0xff00ffff, 0xed00f84d, 0, PATTERN_SAVE_LINK, THUMB },   /* str lr, [sp, #-N]! */
	{ 0xfffffff8, 0xe92d0008, 0, PATTERN_BEFORE_SAVE },        /* push {..., r3} */
	{ 0xffffffe3, 0xe24dd000, 0, PATTERN_BEFORE_SAVE },        /* sub sp, #N, for arguments */
	{ 0xffff00f0, 0xe16d00f0, 0, PATTERN_BEFORE_SAVE },        /* strd rN, [sp, #-N]! */
	{ 0xffff0f00, 0xe52d0000, 0, PATTERN_BEFORE_SAVE },        /* str rN, [sp, #-N]! */
	{ 0xffffffff, 0xe1a0c00d, 0, PATTERN_BEFORE_SAVE },        /* mov ip, sp */
	{ 0x0000fff8, 0x0000b408, 0, PATTERN_BEFORE_SAVE, THUMB }, /* push {..., r3} */
	{ 0x0000fff8, 0x0000b080, 0, PATTERN_BEFORE_SAVE, THUMB }, /* sub sp, #N, for arguments */

	{ 0xffffffff, 0xe3a07077, 0, PATTERN_AND_NEXT }, /* mov r7, #119; svc */
	{ 0xff000000, 0xef000000, 4, PATTERN_SIGRETURN },
	{ 0xffffffff, 0xe3a070ad, 0, PATTERN_AND_NEXT }, /* mov r7, #173; svc */
	{ 0xff000000, 0xef000000, 4, PATTERN_RT_SIGRETURN },
	{ 0xffffffff, 0xe3a07001, 0, PATTERN_AND_NEXT }, /* mov r7, #1; svc */
	{ 0xff000000, 0xef000000, 4, PATTERN_EXIT_THREAD },
	{ 0xffffffff, 0xdf002777, 0, PATTERN_SIGRETURN, THUMB }, /* the same with movs */
	{ 0xffffffff, 0xdf0027ad, 0, PATTERN_RT_SIGRETURN, THUMB },
	{ 0xffffffff, 0xdf002701, 0, PATTERN_EXIT_THREAD, THUMB },
	{ 0xffffffff, 0xdf000777, 2, PATTERN_SIGRETURN, THUMB }, /* and with mov.w */
	{ 0xffffffff, 0xdf0007ad, 2, PATTERN_RT_SIGRETURN, THUMB },
	{ 0xffffffff, 0xdf000701, 2, PATTERN_EXIT_THREAD, THUMB },

	{ 0xffffffff, 0xe1b00004, 0, PATTERN_AND_NEXT }, /* glibc: movs r0, r4; bne */
	{ 0xff000000, 0x1a000000, 4, PATTERN_COROUTINE_END },
	{ 0xffffffff, 0xe1a00000, -4, PATTERN_AND_NEXT }, /* Go: mov r0, r0; bl */
	{ 0xff000000, 0xeb000000, 0, PATTERN_COROUTINE_END },
#endif
	{ 0 },
};

/* The frame pointer is r11 in ARM code and r7, here AUX, in Thumb code. */
static const struct isa arm = {
	.machine = "arm",
	.elf_machine = EM_ARM,
	.elf_machine_32 = EM_ARM,
	.word_bytes = 4,
	.alignment = 4,
	.perf_register = { 13, 15, 11, 7, 14 },
	.dwarf_register = { 13, 15, 11, 7, 14 },
	.dex_registers = 1 << 4,
	.entry_bytes = 96,
	.prologue_bytes = 32,
	.signal_frame = { 84, 92, 76, 60, 88 },
	.rt_signal_shift = 128,
	.patterns = patterns,
};
REGISTER(isas, arm);
