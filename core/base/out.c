#include "core/base/out.h"

#include <stdarg.h>
#include <stdio.h>

#include "core/base/file.h"
#include "core/base/text.h"

#define COLUMNS 79

int out_flush(struct out *out)
{
	if (!out->error)
		out->error = file_write_all(out->fd, out->buffer, out->used);
	out->used = 0;
	return out->error;
}

void out_bytes(struct out *out, const void *bytes, size_t count)
{
	for (size_t done = 0; done < count;) {
		size_t part = MIN(count - done, sizeof(out->buffer) - out->used);

		memcpy(out->buffer + out->used, (const char *)bytes + done, part);
		out->used += (u32)part;
		done += part;
		if (out->used == sizeof(out->buffer))
			out_flush(out);
	}
}

void out_char(struct out *out, char c)
{
	out_bytes(out, &c, 1);
}

void out_repeat(struct out *out, char c, size_t count)
{
	while (count--)
		out_char(out, c);
}

void out_text(struct out *out, const char *text)
{
	out_bytes(out, text, strlen(text));
}

void out_printf(struct out *out, const char *format, ...)
{
	char text[sizeof(out->buffer)];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	out_text(out, text);
}

static size_t put_name(struct out *out, const char *name, const char *end)
{
	size_t columns = 0;

	while (name < end) {
		u8 first = (u8)*name;
		u32 length = utf8_length(name);
		bool c1_control = first == 0xc2 && (u8)name[1] < 0xa0;

		if (length && first >= ' ' && first != 0x7f && !c1_control) {
			if (out)
				out_bytes(out, name, length);
			name += length;
			columns++;
		} else {
			if (out)
				out_printf(out, "\\x%02x", first);
			name++;
			columns += 4;
		}
	}
	return columns;
}

size_t out_name(struct out *out, const char *name)
{
	return put_name(out, name, name + strlen(name));
}

void out_wrapped(struct out *out, const char *text, size_t column, size_t indent)
{
	for (bool first = true; *text; first = false) {
		const char *end = text + strcspn(text, " ");

		if (!first && column + 1 + put_name(NULL, text, end) > COLUMNS) {
			out_char(out, '\n');
			out_repeat(out, ' ', indent);
			column = indent;
		} else if (!first) {
			out_char(out, ' ');
			column++;
		}
		column += put_name(out, text, end);
		text = end + (*end == ' ');
	}
	out_char(out, '\n');
}
