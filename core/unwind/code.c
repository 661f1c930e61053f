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
	if (ENABLED(FAST_SAMPLE_PATH))
		code->kept = NULL;
}

static bool is_generated(const struct code *code)
{
	return ENABLED(UNWIND_GENERATED) && !code->elf;
}

static void pad_block(u8 *bytes, size_t length)
{
	memset(bytes + length, 0, CODE_BLOCK_BYTES + MAX_INSTRUCTION_BYTES - length);
}

static size_t read_kept_block(struct code *code)
{
	struct code_block *block =
		&code->kept->at[((u32)code->start / CODE_BLOCK_BYTES + code->file * 17) %
				ARRAY_LEN(code->kept->at)];

	if (block->file != code->file || block->start != code->start || !block->length) {
		block->file = code->file;
		block->start = code->start;
		block->length = (u32)elf_read_address(code->elf, code->start, block->bytes,
						      sizeof(block->bytes));
		pad_block(block->bytes, block->length);
	}
	code->bytes = block->bytes;
	return block->length;
}

/* Reads the block that holds an address, and returns its length. */
static size_t read_block(struct code *code, isa_word address)
{
	const struct elf_segment *segment;

	code->start = address & -(isa_word)CODE_BLOCK_BYTES;
	code->bytes = code->own;
	if (is_generated(code)) {
		const struct mapping *mapping = code->mapping;

		if (code->start < mapping->start || code->start >= mapping->end)
			return 0;
		return image_read_memory(
			mapping->image, code->pid, code->start, code->own,
			(size_t)MIN(sizeof(code->own), mapping->end - code->start));
	}
	segment = elf_segment_at(code->elf, address);
	if (!segment || !(segment->flags & PF_X))
		return 0;
	code->start = MAX(code->start, (isa_word)segment->address);
	if (ENABLED(FAST_SAMPLE_PATH) && code->kept)
		return read_kept_block(code);
	return elf_read_address(code->elf, code->start, code->own, sizeof(code->own));
}

static OUT_OF_LINE bool change_block(struct code *code, isa_word address)
{
	size_t count = read_block(code, address);

	if (code->bytes == code->own)
		pad_block(code->own, count);
	code->length = (u32)MIN(count, CODE_BLOCK_BYTES);
	return address - code->start < code->length;
}

const u8 *code_at(struct code *code, isa_word address)
{
	if (address - code->start >= code->length && !change_block(code, address))
		return NULL;
	return code->bytes + (address - code->start);
}

static inline __attribute__((always_inline)) bool is_in_host_order(const struct code *code)
{
	return is_generated(code) || code->elf->big_endian == HOST_IS_BIG_ENDIAN;
}

static inline __attribute__((always_inline)) u32 word_at(const struct code *code, const u8 *bytes)
{
	u32 word;

	__builtin_memcpy(&word, bytes, sizeof(word));
	return is_in_host_order(code) ? word : __builtin_bswap32(word);
}

u32 code_word(struct code *code, isa_word address)
{
	const u8 *bytes = code_at(code, address);

	return bytes ? word_at(code, bytes) : 0;
}

static u32 kind_of(const struct pattern *pattern)
{
	return pattern->kind ? pattern->kind : pattern[1].kind;
}

/* Patterns of a kind lie together, so most of the list need not be looked at. */
static OUT_OF_LINE void find_range(struct pattern_range *range, const struct isa *isa, u32 question,
				   bool thumb, u32 kinds)
{
	*range = (struct pattern_range){ isa, question };
	for (const struct pattern *each = isa->patterns; each->mask; each++)
		if (kind_of(each) & kinds && each->thumb == thumb) {
			range->first = range->first ? range->first : each;
			range->end = each + 1;
		}
}

u32 code_matches(struct code *code, isa_word address, u32 kinds)
{
	const struct pattern *each, *end = NULL;
	u32 found = 0;
	bool so_far = true;

	if (ENABLED(FAST_SAMPLE_PATH)) {
		u32 question = kinds << 1 | code->thumb;
		struct pattern_range *range = &code->ranges[question * 0x9e3779b1U >> 27];

		if (range->isa != code->isa || range->question != question)
			find_range(range, code->isa, question, code->thumb, kinds);
		each = range->first;
		end = range->end;
	} else {
		each = code->isa->patterns;
	}
	for (; ENABLED(FAST_SAMPLE_PATH) ? each != end : each->mask != 0; each++) {
		so_far =
			so_far && kind_of(each) & kinds && each->thumb == code->thumb &&
			(code_word(code, address + (isa_word)each->at) & each->mask) == each->value;
		if (so_far)
			found |= each->kind;
		so_far |= each->kind != PATTERN_AND_NEXT;
	}
	return found;
}

/* Moves back, within the block, to a word with one of three patterns, as many as ARM has saves. */
static OUT_OF_LINE isa_word skip_unlike(const struct code *code,
					const struct pattern *const *wanted, isa_word address,
					u32 bytes)
{
	const u32 alignment = code_alignment(code), at = (u32)(address - code->start);
	const struct pattern first = *wanted[0], second = *wanted[1], third = *wanted[2];
	const u8 *next, *least;

	if (at > code->length || MIN(at, bytes) < 2 * alignment)
		return address;
	least = code->bytes + at - MIN(at, bytes) + alignment;
	for (next = code->bytes + at - alignment; next >= least; next -= alignment) {
		u32 word;

		__builtin_memcpy(&word, next, sizeof(word));
		if ((word & first.mask) == first.value || (word & second.mask) == second.value ||
		    (word & third.mask) == third.value)
			break;
	}
	return code->start + (isa_word)(next + alignment - code->bytes);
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

		if (ENABLED(FAST_SAMPLE_PATH) && end == wanted + 3 && is_in_host_order(code)) {
			isa_word nearer = skip_unlike(code, wanted, address, bytes);

			bytes -= (u32)(address - nearer);
			address = nearer;
		}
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
