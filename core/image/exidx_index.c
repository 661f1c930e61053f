//build: UNWIND_TABLE

/* The layout of .ARM.exidx and .ARM.extab, from Arm's Exception Handling ABI. */

#include "core/image/unwind_index.h"

#define ROW_BYTES 8
#define CANNOT_UNWIND 1
#define IS_COMPACT 0x80000000U

static bool read_word(const struct elf_file *elf, u32 address, u32 *word)
{
	u8 bytes[4];
	struct cursor cursor = cursor_over(
		bytes, elf_read_address(elf, address, bytes, sizeof(bytes)), elf->big_endian);

	*word = cursor_u32(&cursor);
	return !cursor.failed;
}

/* Where a 31-bit relative pointer leads. */
static u32 follow(u32 place, u32 word)
{
	return place + (word & ~IS_COMPACT) + (word << 1 & IS_COMPACT);
}

static bool read_opcodes(const struct elf_file *elf, u32 place, struct exidx_entry *entry)
{
	u32 word, more_words = 0, bytes = 3;

	if (!read_word(elf, place, &word) || word == CANNOT_UNWIND)
		return false;
	if (!(word & IS_COMPACT)) {
		place = follow(place, word);
		if (!read_word(elf, place, &word))
			return false;
	}
	if (!(word & IS_COMPACT)) { /* a personality routine, as for C++; the opcodes follow it */
		place += 4;
		if (!read_word(elf, place, &word))
			return false;
		more_words = word >> 24;
	} else if (word >> 24 != 0x80) {
		more_words = word >> 16 & 0xff;
		bytes = 2;
	}
	if (bytes + 4 * more_words > MAX_EXIDX_OPCODES)
		return false;
	for (entry->count = 0;; bytes = 4) {
		while (bytes--)
			entry->opcodes[entry->count++] = (u8)(word >> 8 * bytes);
		if (!more_words--)
			return true;
		place += 4;
		if (!read_word(elf, place, &word))
			return false;
	}
}

bool elf_find_exidx(const struct elf_file *elf, u64 address, struct exidx_entry *entry)
{
	const struct elf_segment *table = elf_segment_of_type(elf, PT_ARM_EXIDX);
	const struct elf_segment *code = elf_segment_at(elf, address);
	u32 low = 0, high;

	if (elf->machine != EM_ARM || !table || !code)
		return false;
	entry->end = code->address + code->bytes;
	for (high = (u32)table->bytes / ROW_BYTES; low < high;) {
		u32 middle = (low + high) / 2, place = (u32)table->address + middle * ROW_BYTES;
		u32 start;

		if (!read_word(elf, place, &start))
			return false;
		start = follow(place, start) & ~1U;
		if (start <= address) {
			entry->start = start;
			low = middle + 1;
		} else {
			entry->end = start;
			high = middle;
		}
	}
	return low && read_opcodes(elf, (u32)table->address + low * ROW_BYTES - 4, entry);
}
