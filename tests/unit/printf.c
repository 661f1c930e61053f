/* text_vformat against the C library's vsnprintf. */
#include "core/base/printf.h"

#include <stdio.h>

#include "tests/support/check.h"

#define PICK(array) (array)[test_random() % (sizeof(array) / sizeof(*(array)))]

static void compare(const char *format, ...)
{
	size_t size = test_random() % 2 ? 100 : test_random() % 20;
	char got[100] = "untouched", want[100] = "untouched";
	int got_length, want_length;
	va_list args;

	va_start(args, format);
	got_length = text_vformat(got, size, format, args);
	va_end(args);
	va_start(args, format);
	want_length = vsnprintf(want, size, format, args);
	va_end(args);
	if (got_length != want_length || strcmp(got, want))
		FAIL("%s gives \"%s\" (%d), not \"%s\" (%d)", format, got, got_length, want,
		     want_length);
}

TEST(integers_match_the_c_library)
{
	static const char *const flags[] = { "", "-", "0", "+", "+0", "-0", "#", "#0" };
	static const char *const widths[] = { "", "", "1", "8", "25", ".0", ".5", "12.7" };
	static const char *const lengths[] = { "", "l", "ll", "z" };
	static const char letters[] = { 'd', 'i', 'u', 'x', 'X', 'o' };
	static const u64 edges[] = { 0, 1, -1, INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN };

	for (int round = 0; round < 20000; round++) {
		u64 value = round % 4 ? test_random() >> test_random() % 64 : PICK(edges);
		const char *flag = PICK(flags), *length = PICK(lengths);
		char format[32], letter = PICK(letters);

		if (*flag == '#' && letter != 'x' && letter != 'X')
			continue;
		snprintf(format, sizeof(format), "<%%%s%s%s%c|%%s>", flag, PICK(widths), length,
			 letter);
		if (!*length)
			compare(format, (int)value, "next");
		else if (length[1])
			compare(format, (long long)value, "next");
		else
			compare(format, (long)value, "next");
	}
}

TEST(strings_and_characters_match_the_c_library)
{
	static const char *const texts[] = { "", "a", "with %d in it", "caf\xc3\xa9" };
	static const char unterminated[3] = { 'a', 'b', 'c' };

	for (int round = 0; round < 2000; round++) {
		int width = (int)(test_random() % 41) - 20,
		    precision = (int)(test_random() % 9) - 2;

		compare("%*.*s|%-6s|%s", width, precision, PICK(texts), PICK(texts), PICK(texts));
		compare("100%% %*c %0*d %.3s", width, 'q', width, precision, unterminated);
	}
}
