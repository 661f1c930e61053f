//kconfig: config UNWIND_X86
//kconfig:	bool "Stacks of x86_64 and i386 code"
//kconfig:	default TARGET_X86_64 || SET_FULL

#include "arch/isa/isa.h"

static const struct pattern patterns[] = {
	{ 0x000000ff, 0x000000e8, -5, PATTERN_CALL },
	/* ff /2, by the length of its operand */
	{ 0x000038ff, 0x000010ff, -2, PATTERN_INDIRECT_CALL },
	{ 0x000038ff, 0x000010ff, -3, PATTERN_INDIRECT_CALL },
	{ 0x0000ffff, 0x000054ff, -4, PATTERN_INDIRECT_CALL },
	{ 0x000078ff, 0x000010ff, -6, PATTERN_INDIRECT_CALL },
	{ 0x00007fff, 0x000014ff, -7, PATTERN_INDIRECT_CALL },
	{ 0xffffffff, 0x0fc0c748, 0, PATTERN_AND_NEXT }, /* mov $15, %rax; syscall */
	{ 0xffffffff, 0x050f0000, 5, PATTERN_RT_SIGRETURN },
	{ 0xffffffff, 0x050f3cb0, 0, PATTERN_EXIT_THREAD }, /* mov $60, %al; syscall */
	{ 0xffffffff, 0x00003cb8, 0, PATTERN_AND_NEXT },    /* mov $60, %eax; syscall */
	{ 0x0000ffff, 0x0000050f, 5, PATTERN_EXIT_THREAD },
	{ 0xffffffff, 0x48dc8948, 0,
	  PATTERN_AND_NEXT }, /* glibc: mov %rbx, %rsp; mov (%rsp), %rdi */
	{ 0x00ffffff, 0x00243c8b, 4, PATTERN_COROUTINE_END },
	{ 0x0000ffff, 0x0000e890, -1, PATTERN_AND_NEXT }, /* Go: nop; call; nop; int3 */
	{ 0x0000ffff, 0x0000cc90, 5, PATTERN_COROUTINE_END },
	{ 0 },
};

/* AUX is rbx, on which the dynamic linker's resolver bases its frame. */
static const struct isa x86_64 = {
	.machine = "x86_64",
	.elf_machine = EM_X86_64,
	.elf_machine_32 = EM_386,
	.word_bytes = 8,
	.alignment = 1,
	.perf_register = { 7, 8, 6, 1, NO_REGISTER },
	.dwarf_register = { 7, 16, 6, 3, NO_REGISTER },
	.scratch_count = 16,
	.scratch_register = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23 },
	.first_preserved = 12,
	.has_frame_chain = true,
	.entry_bytes = 64,
	.signal_frame = { 160, 168, 120, 128 },
	.exit_loop = 0xf8eb050f, /* syscall; jmp .-6 */
	.patterns = patterns,
};
REGISTER(isas, x86_64);

static const struct isa x86_32 = {
	.machine = "i686",
	.elf_machine = EM_386,
	.elf_machine_32 = EM_386,
	.word_bytes = 4,
	.alignment = 1,
	.perf_register = { 7, 8, 6, 1, NO_REGISTER },
	.dwarf_register = { 4, 8, 5, 3, NO_REGISTER },
	.scratch_count = 8,
	.scratch_register = { 0, 2, 3, 1, 7, 6, 4, 5 },
	.first_preserved = 6,
	.has_frame_chain = true,
	.entry_bytes = 64,
	.patterns = patterns,
};
REGISTER(isas, x86_32);
