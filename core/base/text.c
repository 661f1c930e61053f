#include "core/base/text.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

bool text_copy(char *to, size_t size, const char *from)
{
	size_t length = strnlen(from, size - 1);
	bool whole = !from[length];

	memmove(to, from, length);
	to[length] = 0;
	return whole;
}

bool text_format(char *to, size_t size, const char *format, ...)
{
	va_list args;
	int length;

	va_start(args, format);
	length = vsnprintf(to, size, format, args);
	va_end(args);
	return (size_t)length < size;
}

bool text_append(char *to, size_t size, const char *format, ...)
{
	size_t used = strlen(to);
	va_list args;
	int length;

	va_start(args, format);
	length = vsnprintf(to + used, size - used, format, args);
	va_end(args);
	return (size_t)length < size - used;
}

bool text_append_word(char *to, size_t size, const char *from)
{
	bool fits = true;

	for (u32 length; *from && fits; from += MAX(length, 1)) {
		bool c1_control = (u8)*from == 0xc2 && (u8)from[1] < 0xa0;

		length = (u8)*from < ' ' || *from == 0x7f || c1_control ? 0 : utf8_length(from);
		if (!length)
			fits = text_append(to, size, "$'\\%03o'", (u8)*from);
		else
			fits = text_append(to, size,
					   strchr(" !\"#$&'()*;<>?[\\`{|~", *from) ? "\\%.*s"
										   : "%.*s",
					   (int)length, from);
	}
	return fits;
}

const char *text_without_templates(char *plain, size_t size, const char *name)
{
	u32 length = 0, depth = 0;

	for (const char *at = name; *at && length < size - 1; at++) {
		depth -= depth && *at == '>' && at[-1] != '-';
		if (!depth)
			plain[length++] = *at;
		plain[length] = 0;
		depth += *at == '<' && at > name &&
			 (depth || (!text_ends_with(plain, "operator<") &&
				    !text_ends_with(plain, "operator<<")));
	}
	return depth || !length ? name : plain;
}

const char *text_decimal(char text[DECIMAL_BYTES], double value, int decimals)
{
	double scale = 1;

	for (int i = 0; i < decimals; i++)
		scale *= 10;
	/* printf alone would take 6.25 down to 6.2. */
	text_format(text, DECIMAL_BYTES, "%.*f", decimals, round(value * scale) / scale);
	if (*text == '-' && !text[strspn(text, "-0.")])
		text_copy(text, DECIMAL_BYTES, text + 1);
	return text;
}

const char *text_after(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(text, prefix, length) ? NULL : text + length;
}

bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), tail = strlen(suffix);

	return length >= tail && !strcmp(text + length - tail, suffix);
}

static bool is_space(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

const char *text_skip_space(const char *text)
{
	while (is_space(*text))
		text++;
	return text;
}

char *text_trim(char *text)
{
	size_t length = strlen(text);

	while (length && is_space(text[length - 1]))
		text[--length] = 0;
	return text + (text_skip_space(text) - text);
}

const char *path_base(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash && slash[1] ? slash + 1 : path;
}

bool text_next_item(const char **list, char *item, size_t size)
{
	size_t length;

	while (**list == ',' || is_space(**list))
		(*list)++;
	length = strcspn(*list, ",");
	text_copy(item, MIN(size, length + 1), *list);
	text_trim(item);
	*list += length;
	return length;
}

static int fold(char c)
{
	if (c == '_')
		return '-';
	return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool names_equal(const char *a, const char *b)
{
	for (; *a && fold(*a) == fold(*b); a++)
		b++;
	return !*a && !*b;
}

bool names_include(const char *list, const char *name)
{
	char item[24];

	while (text_next_item(&list, item, sizeof(item)))
		if (names_equal(item, name))
			return true;
	return false;
}

u32 names_distance(const char *a, const char *b)
{
	u32 row[64];
	size_t length = strnlen(b, ARRAY_LEN(row) - 1);

	for (u32 j = 0; j <= length; j++)
		row[j] = j;
	for (; *a; a++) {
		u32 diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			u32 replace = diagonal + (fold(*a) != fold(b[j - 1]));

			diagonal = row[j];
			row[j] = MIN(replace, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
}

u32 utf8_length(const char *text)
{
	static const u32 least[] = { 0x80, 0x800, 0x10000 };
	const u8 *bytes = (const u8 *)text;
	u32 length, point;

	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc2 || bytes[0] > 0xf4)
		return 0;
	length = 2U + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
	point = bytes[0] & (0x7fU >> length);
	for (u32 i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		point = point << 6 | (bytes[i] & 0x3fU);
	}
	if (point < least[length - 2] || point > 0x10ffff || (point >= 0xd800 && point <= 0xdfff))
		return 0;
	return length;
}
