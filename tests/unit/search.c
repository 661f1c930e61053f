/* Our strstr and memmem against the C library's strcasestr, on texts of two letters. */
#include <string.h>

#include "tests/support/check.h"

static void draw_text(char *text, size_t longest)
{
	for (size_t length = test_random() % (longest + 1); length; length--)
		*text++ = "ab"[test_random() % 2];
	*text = 0;
}

TEST(finds_the_first_match)
{
	for (int round = 0; round < 5000; round++) {
		char text[16], part[6];
		const char *want;

		draw_text(text, sizeof(text) - 1);
		draw_text(part, sizeof(part) - 1);
		want = *part ? strcasestr(text, part) : text;
		CHECK(strstr(text, part) == want);
		CHECK(memmem(text, strlen(text), part, strlen(part)) == want);
	}
}
