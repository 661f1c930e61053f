#include "core/base/json.h"

#include "core/base/text.h"

/* The top object's fields and the items of its lists each get a line, which suits grep. */
#define LINED_DEPTH 2

static void start_value(struct json *json, const char *key)
{
	if (json->after_value)
		out_char(json->out, ',');
	if (json->depth && json->depth <= LINED_DEPTH) {
		out_char(json->out, '\n');
		out_repeat(json->out, ' ', json->depth);
	} else if (json->after_value) {
		out_char(json->out, ' ');
	}
	if (key)
		out_printf(json->out, "\"%s\": ", key);
	json->after_value = true;
}

void json_open(struct json *json, const char *key, char bracket)
{
	start_value(json, key);
	out_char(json->out, bracket);
	json->depth++;
	json->after_value = false;
}

void json_close(struct json *json, char bracket)
{
	out_char(json->out, bracket);
	json->after_value = --json->depth;
	if (!json->depth)
		out_char(json->out, '\n');
}

void json_text(struct json *json, const char *key, const char *text)
{
	start_value(json, key);
	if (!text) {
		out_text(json->out, "null");
		return;
	}
	out_char(json->out, '"');
	while (*text) {
		u32 length = utf8_length(text);
		u8 first = (u8)*text;

		if (!length)
			out_text(json->out, "\\ufffd");
		else if (first == '"' || first == '\\')
			out_printf(json->out, "\\%c", first);
		else if (first < ' ' || first == 0x7f || first == '<')
			out_printf(json->out, "\\u%04x", first);
		else if (first == 0xc2 && (u8)text[1] < 0xa0)
			out_printf(json->out, "\\u%04x", (u8)text[1]);
		else
			out_bytes(json->out, text, length);
		text += MAX(length, 1);
	}
	out_char(json->out, '"');
}

void json_integer(struct json *json, const char *key, i64 value)
{
	start_value(json, key);
	out_printf(json->out, "%lld", value);
}

void json_number(struct json *json, const char *key, double value, int decimals)
{
	char text[DECIMAL_BYTES];

	start_value(json, key);
	out_text(json->out,
		 __builtin_isfinite(value) ? text_decimal(text, value, decimals) : "null");
}

void json_bool(struct json *json, const char *key, bool value)
{
	start_value(json, key);
	out_text(json->out, value ? "true" : "false");
}
