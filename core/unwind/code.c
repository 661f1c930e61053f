#include "core/unwind/code.h"

#include "core/base/cursor.h"

void code_open(struct code *code, const struct isa *isa, const struct elf_file *elf, bool thumb)
{
	code->isa = isa;
	code->elf = elf;
	code->thumb = thumb;
	code->length = 0;
}

const u8 *code_at(struct code *code, u64 address)
{
	if (address - code->start >= code->length) {
		const struct elf_segment *segment = elf_segment_at(code->elf, address);
		size_t count;

		if (!segment || !(segment->flags & PF_X))
			return NULL;
		code->start = MAX(address & -(u64)CODE_BLOCK_BYTES, segment->address);
		count = elf_read_address(code->elf, code->start, code->bytes, sizeof(code->bytes));
		memset(code->bytes + count, 0, sizeof(code->bytes) - count);
		code->length = (u32)MIN(count, CODE_BLOCK_BYTES);
		if (address - code->start >= code->length)
			return NULL;
	}
	return code->bytes + (address - code->start);
}

u32 code_word(struct code *code, u64 address)
{
	const u8 *bytes = code_at(code, address);
	u32 word = 0;

	if (bytes)
		__builtin_memcpy(&word, bytes, sizeof(word));
	return code->elf->big_endian == HOST_IS_BIG_ENDIAN ? word : __builtin_bswap32(word);
}

u32 code_matches(struct code *code, u64 address, u32 kinds)
{
	u32 found = 0;
	bool so_far = true;

	for (const struct pattern *each = code->isa->patterns; each->mask; each++) {
		u32 kind = each->kind ? each->kind : each[1].kind;

		so_far = so_far && kind & kinds && each->thumb == code->thumb &&
			 (code_word(code, address + (u64)each->at) & each->mask) == each->value;
		if (so_far)
			found |= each->kind;
		so_far |= each->kind != PATTERN_AND_NEXT;
	}
	return found;
}

/*
 * Most ARM instructions start with the condition "always", 0xe. In Thumb code that digit falls
 * there when a 32-bit instruction straddles two words, or by chance. The nearest words count most.
 */
bool code_looks_like_thumb(struct code *code, u64 address)
{
	static const u8 weights[] = { 1, 1, 1, 2, 4, 3, 2, 2, 1, 1, 1, 1 };
	u32 for_arm = 0;

	for (u32 i = 0; i < ARRAY_LEN(weights); i++)
		if (code_word(code, address + 4ULL * i - 16) >> 28 == 0xe)
			for_arm += weights[i];
	return address & 2 || for_arm < 9;
}
