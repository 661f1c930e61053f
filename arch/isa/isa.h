#pragma once

/* What the unwinder knows of an instruction set: registers, frames and telling instructions. */

#include <elf.h>

#include "core/base/registry.h"
#include "core/base/util.h"

/* A register or an address of any ISA in this build. */
#if defined(CONFIG_UNWIND_X86) || defined(CONFIG_UNWIND_AARCH64) || defined(CONFIG_UNWIND_RISCV64)
typedef u64 isa_word;
#else
typedef u32 isa_word;
#endif

/* The registers that a walk follows. AUX is a second one that frames may be based on. */
enum slot { SLOT_SP, SLOT_PC, SLOT_FP, SLOT_AUX, SLOT_LINK, SLOTS };

#define NO_REGISTER 0xff

enum pattern_kind {
	/* These are placed from a return address. */
	PATTERN_CALL = 1 << 0,
	PATTERN_INDIRECT_CALL = 1 << 1,
	/* These are placed from the instruction itself. */
	PATTERN_SAVE_LINK = 1 << 2,
	PATTERN_BEFORE_SAVE = 1 << 3, /* lowers the stack pointer ahead of that save */
	PATTERN_SIGRETURN = 1 << 4,
	PATTERN_RT_SIGRETURN = 1 << 5,
	PATTERN_EXIT_THREAD = 1 << 6,
	PATTERN_COROUTINE_END = 1 << 7, /* planted as the return address of a new stack */
	PATTERN_AND_NEXT = 0,           /* the first half of a pair */
};

/* Matches when the 32 bits that lie `at` bytes from an address, masked, have this value. */
struct pattern {
	u32 mask, value;
	signed char at;
	u8 kind;
	bool thumb;
};

struct isa {
	const char *machine; /* how uname's name for it starts */
	u16 elf_machine;
	u16 elf_machine_32; /* what 32-bit processes run on its kernel */
	u8 word_bytes;
	u8 alignment; /* of instructions */
	u8 perf_register[SLOTS];
	u8 dwarf_register[SLOTS];
	/* Where there is no link register: perf_event's numbers for all others, by DWARF's. */
	u8 scratch_count, scratch_register[16];
	u8 first_preserved; /* from this one on, a callee may have saved and changed them */
	/* The frame pointer always points to the caller's, and the return address follows it. */
	bool has_frame_chain;
	bool signs_returns;
	u8 entry_bytes;    /* how far the C library's entry code reaches */
	u8 prologue_bytes; /* how far PATTERN_BEFORE_SAVE can lie ahead of the save */
	/* Where the kernel puts registers for a signal handler, from its stack pointer. */
	u16 signal_frame[SLOTS];
	u16 rt_signal_shift;
	u32 dex_registers; /* in which ART's interpreters keep their place, as perf_event's mask */
	u32 exit_loop; /* the code with which glibc ends a thread, where it keeps no frame pointer */
	const struct pattern *patterns; /* up to one with no mask */
};

REGISTRY(struct isa, isas);

const struct isa *isa_named(const char *machine);        /* or NULL */
const struct isa *isa_of_elf(u32 elf_machine);           /* or NULL */
u32 isa_slot(const struct isa *isa, u32 dwarf_register); /* SLOTS if it has none */

#define SOME_ISA_HAS_FRAME_CHAIN (ENABLED(UNWIND_X86) + ENABLED(UNWIND_AARCH64) > 0)

/* These fold to constants in builds whose ISAs all agree. */
static inline bool isa_has_link(const struct isa *isa)
{
	return !ENABLED(UNWIND_X86) || isa->dwarf_register[SLOT_LINK] != NO_REGISTER;
}

static inline u32 isa_scratch_count(const struct isa *isa)
{
	return ENABLED(UNWIND_TABLE) && !isa_has_link(isa) ? isa->scratch_count : 0;
}

static inline bool isa_has_frame_chain(const struct isa *isa)
{
	return SOME_ISA_HAS_FRAME_CHAIN && isa->has_frame_chain;
}

static inline bool isa_is_64(const struct isa *isa)
{
	return sizeof(isa_word) == 8 && isa->word_bytes == 8;
}

static inline bool isa_is_arm(const struct isa *isa)
{
	return ENABLED(UNWIND_ARM) && isa->elf_machine == EM_ARM;
}
