#include "core/base/printf.h"

struct buffer {
	char *to;
	size_t size;
	size_t length; /* counts what did not fit, too */
};

struct conversion {
	bool left, zeros, plus, alternate;
	bool wide; /* the argument has 64 bits */
	int width;
	int precision; /* negative for none */
	char letter;
};

static void put(struct buffer *buffer, char c)
{
	if (++buffer->length < buffer->size)
		buffer->to[buffer->length - 1] = c;
}

static void put_many(struct buffer *buffer, char c, int count)
{
	while (count-- > 0)
		put(buffer, c);
}

static void put_field(struct buffer *buffer, const struct conversion *how, const char *prefix,
		      int zeros, const char *text, int length)
{
	int padding = how->width - (int)strlen(prefix) - zeros - length;

	if (!how->left && how->zeros && how->precision < 0)
		zeros += padding;
	else if (!how->left)
		put_many(buffer, ' ', padding);
	while (*prefix)
		put(buffer, *prefix++);
	put_many(buffer, '0', zeros);
	while (length--)
		put(buffer, *text++);
	if (how->left)
		put_many(buffer, ' ', padding);
}

static void put_integer(struct buffer *buffer, const struct conversion *how, va_list *args)
{
	u64 value = how->wide ? va_arg(*args, u64) : va_arg(*args, u32);
	char digits[22], *end = digits + sizeof(digits), *first = end;
	const char *prefix = "";
	u32 base = how->letter == 'o' ? 8 : 10;

	if (how->letter == 'd' || how->letter == 'i') {
		bool negative = value >> (how->wide ? 63 : 31);

		prefix = negative ? "-" : how->plus ? "+" : "";
		if (negative)
			value = how->wide ? -value : (u32)-value;
	} else if (how->letter == 'x' || how->letter == 'X') {
		base = 16;
		if (how->alternate && value)
			prefix = how->letter == 'x' ? "0x" : "0X";
	}
	for (; value; value /= base) {
		u32 digit = value % base;

		*--first = (char)(digit < 10 ? '0' + digit : how->letter - 'x' + 'a' + digit - 10);
	}
	if (first == end && how->precision)
		*--first = '0';
	put_field(buffer, how, prefix, (int)MAX(how->precision - (end - first), 0), first,
		  (int)(end - first));
}

static int read_count(const char **format, va_list *args)
{
	int count = 0;

	if (**format == '*') {
		++*format;
		return va_arg(*args, int);
	}
	while (**format >= '0' && **format <= '9')
		count = count * 10 + *(*format)++ - '0';
	return count;
}

/* Reads what follows a '%', and returns what follows that. */
static const char *read_conversion(const char *format, struct conversion *how, va_list *args)
{
	*how = (struct conversion){ .precision = -1 };
	for (;; format++) {
		if (*format == '-')
			how->left = true;
		else if (*format == '0')
			how->zeros = true;
		else if (*format == '+')
			how->plus = true;
		else if (*format == '#')
			how->alternate = true;
		else
			break;
	}
	how->width = read_count(&format, args);
	if (how->width < 0) {
		how->left = true;
		how->width = -how->width;
	}
	if (*format == '.') {
		format++;
		how->precision = read_count(&format, args);
	}
	/* size_t and ptrdiff_t are as wide as long on Linux. */
	for (int longs = 0; *format == 'l' || *format == 'z' || *format == 't'; format++)
		how->wide = longs++ || sizeof(long) == sizeof(u64);
	how->letter = *format;
	return format + 1;
}

int text_vformat(char *to, size_t size, const char *format, va_list args)
{
	struct buffer buffer = { to, size, 0 };
	struct conversion how;
	va_list rest;

	va_copy(rest, args);
	while (*format) {
		char c = *format++;

		if (c != '%') {
			put(&buffer, c);
			continue;
		}
		format = read_conversion(format, &how, &rest);
		if (how.letter == '%') {
			put(&buffer, c);
		} else if (how.letter == 'c') {
			c = (char)va_arg(rest, int);
			put_field(&buffer, &how, "", 0, &c, 1);
		} else if (how.letter == 's') {
			const char *text = va_arg(rest, const char *);

			if (!text)
				text = "(null)";
			put_field(&buffer, &how, "", 0, text,
				  (int)(how.precision < 0 ? strlen(text)
							  : strnlen(text, how.precision)));
		} else {
			put_integer(&buffer, &how, &rest);
		}
	}
	va_end(rest);
	if (size)
		to[MIN(buffer.length, size - 1)] = 0;
	return (int)buffer.length;
}
