#include "core/base/parse.h"

#include "core/base/text.h"
#include "core/sys/clock.h"

struct unit {
	char name[4];
	u64 scale;
};

static unsigned digit_value(char c)
{
	if (c >= '0' && c <= '9')
		return (unsigned)(c - '0');
	c |= 0x20;
	return c >= 'a' && c <= 'f' ? (unsigned)(c - 'a' + 10) : 16;
}

bool scan_u64(const char **text, unsigned base, u64 *value)
{
	const char *at = text_skip_space(*text);
	u64 sum = 0;
	unsigned digit;

	if (base != 10 && at[0] == '0' && (at[1] | 0x20) == 'x' && digit_value(at[2]) < 16) {
		at += 2;
		base = 16;
	}
	if (!base)
		base = 10;
	if (digit_value(*at) >= base)
		return false;
	for (; (digit = digit_value(*at)) < base; at++)
		if (__builtin_mul_overflow(sum, base, &sum) ||
		    __builtin_add_overflow(sum, digit, &sum))
			return false;
	*text = at;
	*value = sum;
	return true;
}

bool parse_u64(const char *text, u64 *value)
{
	return scan_u64(&text, 0, value) && !*text_skip_space(text);
}

static bool parse_scaled(const char *text, u64 scale, const struct unit *units, size_t count,
			 u64 *value)
{
	u64 whole = 0, part;
	u32 fraction = 0, places = 1;
	char buffer[16];
	const char *suffix;

	text = text_skip_space(text);
	if (!scan_u64(&text, 10, &whole) && (*text != '.' || digit_value(text[1]) > 9))
		return false;
	if (*text == '.')
		for (text++; digit_value(*text) < 10; text++)
			if (places < SECOND) {
				fraction = fraction * 10 + digit_value(*text);
				places *= 10;
			}
	if (!TEXT_COPY(buffer, text))
		return false;
	suffix = text_trim(buffer);
	if (*suffix) {
		while (count && !names_equal(units[count - 1].name, suffix))
			count--;
		if (!count)
			return false;
		scale = units[count - 1].scale;
	}
	part = scale / places * fraction + scale % places * fraction / places;
	return !__builtin_mul_overflow(whole, scale, value) &&
	       !__builtin_add_overflow(*value, part, value);
}

bool parse_count(const char *text, u64 *value)
{
	static const struct unit units[] = { { "k", 1000 }, { "m", 1000000 }, { "g", 1000000000 } };
	u64 thousandths;

	/* "1.000" and "1.5" are not counts, though "1.5k" is. */
	return parse_u64(text, value) || (!parse_decimal(text, 1000, &thousandths) &&
					  parse_scaled(text, 1, units, ARRAY_LEN(units), value));
}

bool parse_size(const char *text, u64 *bytes)
{
	static const struct unit units[] = {
		{ "b", 1 },        { "k", 1 << 10 },   { "kb", 1 << 10 },  { "kib", 1 << 10 },
		{ "m", 1 << 20 },  { "mb", 1 << 20 },  { "mib", 1 << 20 }, { "g", 1 << 30 },
		{ "gb", 1 << 30 }, { "gib", 1 << 30 },
	};

	return parse_scaled(text, 1, units, ARRAY_LEN(units), bytes);
}

bool parse_duration(const char *text, u64 bare_unit, u64 *ns)
{
	static const struct unit units[] = {
		{ "ns", 1 },
		{ "us", MICROSECOND },
		{ "ms", MILLISECOND },
		{ "s", SECOND },
		{ "sec", SECOND },
		{ "m", 60 * SECOND },
		{ "min", 60 * SECOND },
		{ "h", 3600 * SECOND },
		{ "d", 86400 * SECOND },
	};

	return parse_scaled(text, bare_unit, units, ARRAY_LEN(units), ns);
}

bool parse_decimal(const char *text, u64 scale, u64 *value)
{
	return parse_scaled(text, scale, NULL, 0, value);
}
