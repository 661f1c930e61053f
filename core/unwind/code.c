#include "core/unwind/code.h"

#include "core/base/cursor.h"
#include "core/image/memory.h"

#define MOST_OF_A_KIND 8

void code_open(struct code *code, const struct isa *isa, const struct elf_file *elf, bool thumb)
{
	code->isa = isa;
	code->elf = elf;
	code->thumb = thumb;
	code->length = 0;
}

static bool is_generated(const struct code *code)
{
	return ENABLED(UNWIND_GENERATED) && !code->elf;
}

/* Reads the block that holds an address, and returns its length. */
static size_t read_block(struct code *code, isa_word address)
{
	const struct elf_segment *segment;

	code->start = address & -(isa_word)CODE_BLOCK_BYTES;
	if (is_generated(code)) {
		const struct mapping *mapping = code->mapping;

		if (code->start < mapping->start || code->start >= mapping->end)
			return 0;
		return image_read_memory(
			mapping->image, code->pid, code->start, code->bytes,
			(size_t)MIN(sizeof(code->bytes), mapping->end - code->start));
	}
	segment = elf_segment_at(code->elf, address);
	if (!segment || !(segment->flags & PF_X))
		return 0;
	code->start = MAX(code->start, (isa_word)segment->address);
	return elf_read_address(code->elf, code->start, code->bytes, sizeof(code->bytes));
}

const u8 *code_at(struct code *code, isa_word address)
{
	if (address - code->start >= code->length) {
		size_t count = read_block(code, address);

		memset(code->bytes + count, 0, sizeof(code->bytes) - count);
		code->length = (u32)MIN(count, CODE_BLOCK_BYTES);
		if (address - code->start >= code->length)
			return NULL;
	}
	return code->bytes + (address - code->start);
}

static inline __attribute__((always_inline)) u32 word_at(const struct code *code, const u8 *bytes)
{
	u32 word;

	__builtin_memcpy(&word, bytes, sizeof(word));
	return is_generated(code) || code->elf->big_endian == HOST_IS_BIG_ENDIAN
		       ? word
		       : __builtin_bswap32(word);
}

u32 code_word(struct code *code, isa_word address)
{
	const u8 *bytes = code_at(code, address);

	return bytes ? word_at(code, bytes) : 0;
}

u32 code_matches(struct code *code, isa_word address, u32 kinds)
{
	u32 found = 0;
	bool so_far = true;

	for (const struct pattern *each = code->isa->patterns; each->mask; each++) {
		u32 kind = each->kind ? each->kind : each[1].kind;

		so_far =
			so_far && kind & kinds && each->thumb == code->thumb &&
			(code_word(code, address + (isa_word)each->at) & each->mask) == each->value;
		if (so_far)
			found |= each->kind;
		so_far |= each->kind != PATTERN_AND_NEXT;
	}
	return found;
}

/* It passes over whole functions, so the patterns are picked out first. */
isa_word code_find_before(struct code *code, isa_word address, u32 bytes, u32 kind)
{
	const struct pattern *wanted[MOST_OF_A_KIND], **end = wanted;
	u32 alignment = code_alignment(code);

	for (const struct pattern *each = code->isa->patterns; each->mask; each++)
		if (each->kind == kind && each->thumb == code->thumb &&
		    end < wanted + MOST_OF_A_KIND)
			*end++ = each;
	for (; bytes >= alignment; bytes -= alignment) {
		u32 word;

		if (address - alignment - code->start >= code->length &&
		    !code_at(code, address - alignment))
			break;
		address -= alignment;
		word = word_at(code, code->bytes + (address - code->start));
		for (const struct pattern **each = wanted; each < end; each++)
			if ((word & (*each)->mask) == (*each)->value)
				return address;
	}
	return address;
}

/*
 * How much more often a word occurs in ARM than in Thumb code, as a rough logarithm. ARM
 * instructions mostly start with the condition "always", 0xe, and hardly ever with 0x4 to 0x7.
 */
static i32 evidence_for_arm(u32 word)
{
	static const signed char by_first_digit[] = { 0, 0,  -1, 0,  -3, -1, -3, -2,
						      0, -1, 0,  -1, 0,  -1, 1,  -2 };
	u32 top = word >> 24;

	if ((top & 0xe) == 0xa && (u8)((word >> 16) + 1) < 2) /* a near branch */
		return 3;
	if (top >= 0xe0 && top <= 0xe5)
		return 3;
	if ((word & 0xffff) >= 0xe800) /* starts a 32-bit Thumb instruction */
		return -2;
	return top >= 0xf2 && top <= 0xf5 ? 0 : by_first_digit[top >> 4]; /* NEON */
}

#define WORDS_AROUND 12

bool code_looks_like_thumb(struct code *code, isa_word address)
{
	i32 sum = 0;

	/* The state can change from one function to the next, so the nearest words count most. */
	for (i32 i = -WORDS_AROUND; i <= WORDS_AROUND; i++)
		sum += evidence_for_arm(code_word(code, address + 4 * (isa_word)i)) *
		       (WORDS_AROUND + 1 - MAX(i, -i));
	return address & 2 || sum < 2 * WORDS_AROUND;
}
