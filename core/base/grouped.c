#include "core/base/grouped.h"

#include "core/base/text.h"

void text_grouped(char text[GROUPED_BYTES], u64 value)
{
	char digits[24];

	TEXT_FORMAT(digits, "%llu", value);
	for (const char *at = digits; *at; at++) {
		if (at != digits && strlen(at) % 3 == 0)
			*text++ = ',';
		*text++ = *at;
	}
	*text = 0;
}
