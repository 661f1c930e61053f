#include "core/image/lookup.h"

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/image/generated/generated.h"
#include "core/image/kallsyms.h"
#include "core/sys/file.h"
#include "tests/support/check.h"

#define SYMBOLS 24
#define SPAN 400

struct made_symbol {
	u64 start, size;
	char name[8];
};

/* The innermost sized symbol, else a sizeless one with no other's start or end in between. */
static const struct made_symbol *search(const struct made_symbol *symbols, u64 address)
{
	const struct made_symbol *sized = NULL, *bare = NULL;
	u64 edge = 0;

	for (const struct made_symbol *each = symbols; each < symbols + SYMBOLS; each++) {
		if (each->start > address)
			continue;
		if (address < each->start + each->size) {
			if (!sized || each->start > sized->start)
				sized = each;
		} else {
			edge = MAX(edge, each->start + each->size);
		}
		if (!each->size && (!bare || each->start > bare->start))
			bare = each;
	}
	return sized ? sized : bare && bare->start == edge ? bare : NULL;
}

TEST(agrees_with_a_plain_search_in_any_order)
{
	for (int round = 0; round < 2000; round++) {
		struct made_symbol symbols[SYMBOLS];
		struct lookup lookup = { 0 };

		for (u32 i = test_random() % 40; i--;)
			lookup_add(&lookup, test_random() % SPAN, i);
		lookup_sort(&lookup);
		for (u32 i = 0; i < SYMBOLS; i++) {
			struct made_symbol *symbol = &symbols[i];

			/* No two start together, as aliases have a test of their own. */
			symbol->start = 1 + test_random() % (SPAN / SYMBOLS) * SYMBOLS + i;
			symbol->size = test_random() % 2 ? test_random() % 30 : 0;
			TEXT_FORMAT(symbol->name, "f%u", i);
			if (lookup_offer(&lookup, symbol->start, symbol->size))
				lookup_accept(&lookup, symbol->start,
					      symbol->size ? symbol->start + symbol->size
							   : 2 * SPAN,
					      symbol->size, RANK_GLOBAL, symbol->name);
		}
		lookup_finish(&lookup);
		vec_each(&lookup.queries, query) {
			const struct made_symbol *wanted = search(symbols, query->address);

			CHECK_STR(lookup_name(&lookup, query), wanted ? wanted->name : "");
			CHECK(!wanted ||
			      (query->start == wanted->start && query->end > query->address));
		}
		lookup_free(&lookup);
	}
}

TEST(a_sorted_stream_keeps_only_the_names_that_win)
{
	struct lookup lookup = { 0 };

	lookup_add(&lookup, 50000, 0);
	lookup_sort(&lookup);
	for (u64 start = 1; start < 100000; start++)
		if (lookup_offer(&lookup, start, 0))
			lookup_accept(&lookup, start, UINT64_MAX, false, RANK_GLOBAL, "name");
	CHECK_EQ(lookup.names.len, sizeof("name"));
	lookup_free(&lookup);
}

static int file_of(const char *text)
{
	int fd = sys_open(AT_FDCWD, "text", O_RDWR | O_CREAT | O_TRUNC, 0600);

	CHECK(!file_write_all(fd, text, strlen(text)) && !sys_seek(fd, 0));
	return fd;
}

static const char *name_by(const char *text, bool is_jit, u64 address)
{
	static char name[64];
	struct lookup lookup = { 0 };
	int fd = file_of(text);

	lookup_add(&lookup, address, 0);
	lookup_sort(&lookup);
	if (is_jit)
		names_from_late_map(&lookup, fd);
	else
		names_from_kallsyms(&lookup, fd, false);
	TEXT_COPY(name, lookup_name(&lookup, lookup.queries.at));
	if (lookup.queries.at->module && name[0])
		TEXT_APPEND(name, " in %s", lookup_module(&lookup, lookup.queries.at));
	lookup_free(&lookup);
	return name;
}

TEST(kallsyms)
{
	static const char text[] = "c0008000 T _text\r\nc0008000 T stext\r\nc0100000 t vfs_read\n"
				   "c0100100 T _etext\nc0200000 D data\n\nnot a symbol\n"
				   "bf000200 t fat_put\t[fat]\nbf000100 t fat_get\t[fat]\n"
				   "bf000300 d table\t[fat]\n";

	CHECK_STR(name_by(text, false, 0xc0008010), "stext");
	CHECK_STR(name_by(text, false, 0xc01000ff), "vfs_read");
	CHECK_STR(name_by(text, false, 0xbf0001ff), "fat_get in fat");
	CHECK_STR(name_by(text, false, 0xc0100100), "");
	CHECK_STR(name_by(text, false, 0xbf000300), "");
	CHECK_STR(name_by(text, false, 0xbf000000), "");
}

TEST(hidden_kallsyms_names_nothing)
{
	static const char text[] = "00000000 A fixed_percpu_data\n00000000 T stext\n";

	CHECK_STR(name_by(text, false, 0x10), "");
	CHECK_EQ(kallsyms_shows_addresses(file_of(text)), 0);
	CHECK_EQ(kallsyms_shows_addresses(file_of("0 A fixed_percpu_data\nc0008000 T stext\n")), 1);
}

TEST(jit_map)
{
	static const char text[] =
		"\xef\xbb\xbf"
		"1000 100 first one\r\n\n 0x1080\t0X10  Second  \n"
		"2000 10\n3000 zz broken\nffffffffffffffff 20 wraps\n4000 8 last";

	CHECK_STR(name_by(text, true, 0x1000), "first one");
	CHECK_STR(name_by(text, true, 0x108f), "first one or Second");
	CHECK_STR(name_by(text, true, 0x1090), "first one");
	CHECK_STR(name_by(text, true, 0x4007), "last");
	for (u64 address = 0x1100; address < 0x4000; address += 0x780)
		CHECK_STR(name_by(text, true, address), "");
	CHECK_STR(name_by(text, true, 4), "");
}
