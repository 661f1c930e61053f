/* Reading what people type, and writing what devices name. */

#include "core/base/text.h"

#include <stdio.h>

#include "core/base/cpuset.h"
#include "core/base/cursor.h"
#include "core/base/file.h"
#include "core/base/json.h"
#include "core/base/parse.h"
#include "core/sys/clock.h"
#include "core/sys/file.h"
#include "tests/support/check.h"

#define REFUSED (~0ULL)

static u64 size_of(const char *text)
{
	u64 value;

	return parse_size(text, &value) ? value : REFUSED;
}

static u64 count_of(const char *text)
{
	u64 value;

	return parse_count(text, &value) ? value : REFUSED;
}

static u64 duration_of(const char *text)
{
	u64 value;

	return parse_duration(text, SECOND, &value) ? value : REFUSED;
}

static const char *written(struct out *out)
{
	out->buffer[out->used] = 0;
	return out->buffer;
}

TEST(numbers_as_people_type_them)
{
	CHECK_EQ(size_of(" 16 mb\r"), 16 << 20);
	CHECK_EQ(size_of("1.5KiB"), 1536);
	CHECK_EQ(count_of("4k"), 4000);
	CHECK_EQ(count_of("0x10"), 16);
	CHECK_EQ(count_of("010"), 10);
	CHECK_EQ(duration_of(".5"), SECOND / 2);
	CHECK_EQ(duration_of("250US"), 250 * MICROSECOND);
	CHECK_EQ(duration_of("1.5d"), 36 * 3600 * SECOND);
}

TEST(ambiguous_and_oversized_numbers_are_refused)
{
	static const char *const counts[] = { "",
					      "-1",
					      "1.000",
					      "1,000",
					      "1e3",
					      "k",
					      "1 2",
					      "18446744073709551616",
					      "99999999999G" };

	for (size_t i = 0; i < ARRAY_LEN(counts); i++)
		CHECK_EQ(count_of(counts[i]), REFUSED);
	CHECK_EQ(size_of("16X"), REFUSED);
	CHECK_EQ(duration_of("1,5"), REFUSED);
	CHECK_EQ(duration_of("."), REFUSED);
	CHECK_EQ(duration_of("999999d"), REFUSED);
}

TEST(decimals_are_rounded)
{
	char text[DECIMAL_BYTES];

	CHECK_STR(text_decimal(text, 59.96, 1), "60.0");
	CHECK_STR(text_decimal(text, -0.05, 2), "-0.05");
	CHECK_STR(text_decimal(text, -0.001, 2), "0.00");
	CHECK_STR(text_decimal(text, 2.6, 0), "3");
}

TEST(cpu_lists_read_back_as_written)
{
	struct cpuset set, again;
	char list[512];

	for (int round = 0; round < 200; round++) {
		set = (struct cpuset){ 0 };
		for (int i = 0; i < 20; i++)
			cpuset_add(&set, (u32)(test_random() % (round & 1 ? MAX_CPUS : 24)));
		cpuset_format(&set, list, sizeof(list));
		CHECK(cpuset_parse(&again, list));
		CHECK(!memcmp(&set, &again, sizeof(set)));
	}
	CHECK(cpuset_parse(&set, " 3 , 0 - 1,"));
	cpuset_format(&set, list, sizeof(list));
	CHECK_STR(list, "0-1,3");
	CHECK(!cpuset_parse(&set, "2-1") && !cpuset_parse(&set, "") && !cpuset_parse(&set, "1024"));
}

TEST(names_keep_no_control_codes)
{
	struct out out = { .fd = -1 };

	CHECK_EQ(out_name(&out, "a\033[2J\xff\xc2\x9b\xc3\xa9"), 21);
	CHECK_STR(written(&out), "a\\x1b[2J\\xff\\xc2\\x9b\xc3\xa9");
}

TEST(any_bytes_become_valid_json_text)
{
	for (int round = 0; round < 2000; round++) {
		struct out out = { .fd = -1 };
		struct json json = { .out = &out };
		char name[12] = "";

		for (size_t i = 0; i < sizeof(name) - 1; i++)
			name[i] = (char)(test_random() % 255 + 1);
		json_text(&json, NULL, name);
		for (const char *at = written(&out) + 1; at[1]; at += utf8_length(at)) {
			CHECK(utf8_length(at) && *at >= ' ' && *at != '"' && *at != '<');
			at += *at == '\\' && at[2];
		}
	}
}

TEST(wrapped_text_fits_and_loses_nothing)
{
	struct out out = { .fd = -1 };
	char text[600] = "";

	for (int i = 0; i < 100; i++)
		TEXT_APPEND(text, "%s%d", i ? " " : "", i * 97);
	out_wrapped(&out, text, 0, 0);
	written(&out);
	for (char *line = out.buffer, *end; (end = strchr(line, '\n')); line = end + 1) {
		CHECK(end - line < 80);
		*end = end[1] ? ' ' : 0;
	}
	CHECK_STR(out.buffer, text);
}

TEST(lines_end_any_way_and_long_ones_are_cut)
{
	struct out out = { .fd = sys_open(AT_FDCWD, "lines", O_WRONLY | O_CREAT, 0600) };
	struct lines lines;

	out_text(&out, "one\r\n\n");
	out_repeat(&out, 'x', 3 * sizeof(lines.buffer));
	out_text(&out, "\nlast");
	CHECK_EQ(out_flush(&out), 0);
	CHECK_EQ(lines_open(&lines, "lines"), 0);
	CHECK_STR(lines_next(&lines), "one");
	CHECK_STR(lines_next(&lines), "");
	CHECK_EQ(strlen(lines_next(&lines)), sizeof(lines.buffer) - 1);
	CHECK_STR(lines_next(&lines), "last");
	CHECK(!lines_next(&lines));
	lines_close(&lines);
}

TEST(varints_read_back_and_cut_ones_fail)
{
	for (int round = 0; round < 1000; round++) {
		u64 value = test_random() >> test_random() % 64;
		byte_buffer bytes = { 0 };
		struct cursor cursor;

		CHECK(buffer_append_uleb(&bytes, value));
		cursor = cursor_over(bytes.at, bytes.len, false);
		CHECK_EQ(cursor_uleb(&cursor), value);
		CHECK(!cursor.failed && !cursor_left(&cursor));
		cursor = cursor_over(bytes.at, bytes.len - 1, false);
		cursor_uleb(&cursor);
		CHECK(cursor.failed);
		vec_free(&bytes);
	}
}
