#include "core/format/names.h"

#include "core/base/text.h"
#include "core/profile/profile.h"

void out_name_replacing(struct out *out, const char *name, char special, const char *replacement)
{
	for (const char *at; (at = strchr(name, special)); name = at + 1) {
		char part[MAX_NAME_BYTES + 1];

		text_copy(part, MIN(sizeof(part), (size_t)(at - name) + 1), name);
		out_name(out, part);
		out_text(out, replacement);
	}
	out_name(out, name);
}

/* Writes one character, or with no `out` only measures it, and moves past it. */
static u32 put_character(struct out *out, const char **name)
{
	u32 length = MAX(utf8_length(*name), 1), columns;
	char one[5] = "";

	memcpy(one, *name, length);
	*name += length;
	columns = (u32)out_name(out, one);
	/* From U+3000 up, most characters in names are East Asian or emoji, and so are wide. */
	return columns + (length > 1 && (u8)*one >= 0xe3);
}

bool buffer_append_name(byte_buffer *buffer, const char *name)
{
	struct out scratch = { .fd = -1 };
	bool appended = true;

	while (*name && appended) {
		scratch.used = 0;
		put_character(&scratch, &name);
		appended = buffer_append(buffer, scratch.buffer, scratch.used);
	}
	return appended;
}

u32 name_width(const char *name)
{
	u32 width = 0;

	while (*name)
		width += put_character(NULL, &name);
	return width;
}

u32 out_name_fitted(struct out *out, const char *name, u32 width)
{
	u32 rest = name_width(name), used = 0;
	char plain[ENABLED(FEATURE_DEMANGLE) ? MAX_NAME_BYTES : 1];

	if (ENABLED(FEATURE_DEMANGLE) && rest > width) {
		name = text_without_templates(plain, sizeof(plain), name);
		rest = name_width(name);
	}
	if (rest > width) {
		const char *next = name;

		while (used + put_character(NULL, &next) + 1 <= width / 2)
			used += put_character(out, &name);
		rest -= used;
		out_text(out, "..");
		used += 2;
		while (*name && used + rest > width)
			rest -= put_character(NULL, &name);
	}
	out_name(out, name);
	return used + rest;
}
