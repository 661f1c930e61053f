#pragma once

#include <string.h>

#include "core/sys/types.h"

#define ARRAY_LEN(array) (sizeof(array) / sizeof((array)[0]))
#undef MIN
#undef MAX
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(value, low, high) MIN(MAX(value, low), high)
#define PRINTF(format_at, first) __attribute__((format(printf, format_at, first)))
#define NONE UINT32_MAX /* an id that names nothing */

/* ENABLED(FOO) is 1 when CONFIG_FOO is set, else 0: unset, the name stays a longer string. */
#define ENABLED(symbol) (sizeof(TEXT_OF(CONFIG_##symbol)) == sizeof("1"))
#define TEXT_OF(macro) TEXT_OF_TOKENS(macro)
#define TEXT_OF_TOKENS(tokens) #tokens

/* For a function that would crowd the registers of a caller that is compiled for speed. */
#ifdef CONFIG_FAST_SAMPLE_PATH
#define OUT_OF_LINE __attribute__((noinline))
#else
#define OUT_OF_LINE
#endif

/* For hot paths: a 32-bit core takes hundreds of instructions for a wide division. */
static inline u64 quotient(u64 dividend, u64 divisor)
{
	if (ENABLED(FAST_SAMPLE_PATH) && sizeof(long) < sizeof(u64) &&
	    !((dividend | divisor) >> 32))
		return (u32)dividend / (u32)divisor;
	return dividend / divisor;
}
