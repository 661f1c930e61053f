/* Go's table of functions in each layout, word size and byte order, which no one compiler writes. */
#include "core/base/text.h"
#include "core/image/elf_go.h"
#include "tests/support/check.h"
#include "tests/support/flat_elf.h"

enum { FUNCTIONS = 50, TEXT = 0x400000 };
enum { MODULE_AT = 0, TABLE_AT = 0x100, NAMES_AT = 0x200, PAIRS_AT = 0x600, RECORDS_AT = 0xa00 };

struct file {
	u8 bytes[0x1000];
	u64 starts[FUNCTIONS + 1];
	unsigned version, word;
	bool big_endian;
};

static void put(struct file *file, size_t at, unsigned size, u64 value)
{
	for (unsigned i = 0; i < size; i++)
		file->bytes[at + (file->big_endian ? size - 1 - i : i)] = (u8)(value >> 8 * i);
}

static void put_word(struct file *file, size_t first, size_t index, u64 value)
{
	put(file, first + index * file->word, file->word, value);
}

static void write_table(struct file *file)
{
	bool is_first = file->version == 2, is_relative = file->version >= 18;
	unsigned field = is_relative ? 4 : file->word;
	size_t pairs = is_first ? TABLE_AT + 8 + file->word : PAIRS_AT;
	size_t names = is_first ? PAIRS_AT : NAMES_AT;

	put(file, TABLE_AT, 4,
	    is_first              ? 0xfffffffb
	    : file->version == 16 ? 0xfffffffa
	    : file->version == 18 ? 0xfffffff0
				  : 0xfffffff1);
	file->bytes[TABLE_AT + 6] = 1;
	file->bytes[TABLE_AT + 7] = (u8)file->word;
	put_word(file, TABLE_AT + 8, 0, FUNCTIONS);
	if (!is_first) {
		put_word(file, TABLE_AT + 8, is_relative ? 3 : 2, names - TABLE_AT);
		put_word(file, TABLE_AT + 8, is_relative ? 7 : 6, pairs - TABLE_AT);
	}
	for (size_t i = 0; i <= FUNCTIONS; i++) {
		size_t record = RECORDS_AT + 16 * i, name = names + 16 * i;
		u64 address;

		file->starts[i] = i ? file->starts[i - 1] + 1 + test_random() % 300 : TEXT;
		address = file->starts[i] - (is_relative ? TEXT : 0);
		put(file, pairs + 2 * i * field, field, address);
		put(file, pairs + (2 * i + 1) * field, field,
		    record - (is_first ? TABLE_AT : pairs));
		put(file, record, field, address);
		put(file, record + field, 4, name - (is_first ? TABLE_AT : names));
		text_format((char *)file->bytes + name, 16, "main.f%zu", i);
	}
	put_word(file, MODULE_AT, 0, FLAT_ADDRESS + TABLE_AT);
	put_word(file, MODULE_AT, 1, FLAT_ADDRESS + names);
	put_word(file, MODULE_AT, 21, file->starts[FUNCTIONS]);
	put_word(file, MODULE_AT, 22, TEXT);
}

/* Looks up each function's first and last byte and one beyond each end; counts those named. */
static u32 count_names(const struct file *file, const char *section)
{
	struct elf_file *elf =
		flat_elf(file->word == 8 ? EM_X86_64 : EM_MIPS, file->bytes, sizeof(file->bytes));
	struct lookup lookup = { 0 };
	char wanted[16];
	u32 named = 0;

	elf->big_endian = file->big_endian;
	elf->segments.at[0].flags |= PF_W;
	flat_elf_add_section(elf, section, TABLE_AT, sizeof(file->bytes) - TABLE_AT);
	for (u32 i = 0; i <= FUNCTIONS; i++) {
		lookup_add(&lookup, file->starts[i] - 1, i - 1);
		lookup_add(&lookup, file->starts[i], i);
	}
	lookup_sort(&lookup);
	names_from_go(&lookup, elf);
	vec_each(&lookup.queries, query) {
		if (!query->name)
			continue;
		CHECK(query->id < FUNCTIONS);
		TEXT_FORMAT(wanted, "main.f%u", query->id);
		CHECK_STR(lookup_name(&lookup, query), wanted);
		CHECK_EQ(query->start, file->starts[query->id]);
		CHECK_EQ(query->end, file->starts[query->id + 1]);
		named++;
	}
	lookup_free(&lookup);
	elf_close(elf);
	return named;
}

TEST(every_layout_is_read_by_its_section_or_by_a_search)
{
	static const u8 versions[] = { 2, 16, 18, 20 };

	for (u32 i = 0; i < 4 * ARRAY_LEN(versions); i++) {
		struct file file = { .version = versions[i / 4],
				     .word = i & 1 ? 8 : 4,
				     .big_endian = i & 2 };

		write_table(&file);
		CHECK_EQ(count_names(&file, ".gopclntab"), 2 * FUNCTIONS);
		CHECK_EQ(count_names(&file, ".go.buildinfo"), 2 * FUNCTIONS);
		CHECK_EQ(count_names(&file, ".rodata"), 0);
	}
}

TEST(code_that_a_linker_spread_out_gets_no_names)
{
	struct file file = { .version = 20, .word = 4 };

	write_table(&file);
	put_word(&file, MODULE_AT, 21, file.starts[FUNCTIONS] + 64);
	CHECK_EQ(count_names(&file, ".gopclntab"), 0);
}

TEST(a_layout_of_the_future_gets_no_names)
{
	struct file file = { .version = 20, .word = 8 };

	write_table(&file);
	put(&file, TABLE_AT, 4, 0xfffffff2);
	CHECK_EQ(count_names(&file, ".gopclntab"), 0);
}
