#pragma once

/* The machine code of an ELF file, or that which a process has generated, read in blocks. */

#include "arch/isa/isa.h"
#include "core/image/elf.h"
#include "core/task/tasks.h"

#define CODE_BLOCK_BYTES 1024
#define MAX_INSTRUCTION_BYTES 32 /* with room for a decoder to overrun a bad one */

/* Blocks of files that were read lately. The analysis of each new site goes over much the same code. */
struct code_blocks {
	struct code_block {
		u32 file, length;
		isa_word start;
		u8 bytes[CODE_BLOCK_BYTES + MAX_INSTRUCTION_BYTES];
	} at[61];
};

struct code {
	const struct isa *isa;
	const struct elf_file *elf; /* without one, the code is in this mapping of this process: */
	const struct mapping *mapping;
	i32 pid;
	bool thumb;
	struct code_blocks *kept; /* which no other uses, or NULL */
	u32 file;                 /* its key there, which is not 0 */
	isa_word start;           /* of the block */
	u32 length;
	const u8 *bytes; /* those of a kept block, or: */
	u8 own[CODE_BLOCK_BYTES + MAX_INSTRUCTION_BYTES];
	/* The part of an ISA's patterns that holds some kinds in one state. All zeros is none. */
	struct pattern_range {
		const struct isa *isa;
		u32 question;
		const struct pattern *first, *end;
	} ranges[ENABLED(FAST_SAMPLE_PATH) ? 32 : 0];
};

void code_open(struct code *code, const struct isa *isa, const struct elf_file *elf, bool thumb);
/* MAX_INSTRUCTION_BYTES from an address, padded with zeros; NULL where there is no code. */
const u8 *code_at(struct code *code, isa_word address);
u32 code_word(struct code *code, isa_word address); /* 32 bits, or 0 */
/* Which of these kinds of pattern match at an address. */
u32 code_matches(struct code *code, isa_word address, u32 kinds);
/* The nearest match of a kind of single word in the bytes before an address, or where they begin. */
isa_word code_find_before(struct code *code, isa_word address, u32 bytes, u32 kind);
/* The kernel does not say which state a sampled ARM thread was in. */
bool code_looks_like_thumb(struct code *code, isa_word address);

static inline u32 code_alignment(const struct code *code)
{
	return code->thumb ? 2 : code->isa->alignment;
}

static inline bool code_is_aligned(const struct code *code, isa_word address)
{
	return !(address & (code_alignment(code) - 1));
}
