#include "core/base/strings.h"

u32 strings_intern_bytes(struct strings *strings, const char *text, size_t length)
{
	struct string_row row = { .key.hash = 2166136261U };
	u32 id;

	length = strnlen(text, length);
	if (!length)
		return 0;
	for (size_t i = 0; i < length; i++)
		row.key.hash = (row.key.hash ^ (u8)text[i]) * 16777619U;
	for (; (id = table_find(&strings->rows, &row.key)) != NONE; row.key.rank++) {
		const char *known = strings_get(strings, id + 1);

		if (!strncmp(known, text, length) && !known[length])
			return id + 1;
	}
	if (!vec_reserve(&strings->text, length + 1))
		return NONE;
	id = table_intern(&strings->rows, &row.key);
	if (id == NONE)
		return NONE;
	strings->rows.at[id].offset = strings->text.len;
	buffer_append(&strings->text, text, length);
	buffer_append(&strings->text, "", 1);
	return id + 1;
}

u32 strings_intern(struct strings *strings, const char *text)
{
	return strings_intern_bytes(strings, text, strlen(text));
}

const char *strings_get(const struct strings *strings, u32 id)
{
	if (id - 1 >= strings->rows.len)
		return "";
	return (const char *)strings->text.at + strings->rows.at[id - 1].offset;
}

size_t strings_bytes(const struct strings *strings)
{
	return table_bytes(&strings->rows) + vec_bytes(&strings->text);
}

void strings_free(struct strings *strings)
{
	table_free(&strings->rows);
	vec_free(&strings->text);
}
