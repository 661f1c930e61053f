#pragma once

#include "core/base/util.h"

#define TEXT_COPY(array, from) text_copy(array, sizeof(array), from)
#define TEXT_FORMAT(array, ...) text_format(array, sizeof(array), __VA_ARGS__)
#define TEXT_APPEND(array, ...) text_append(array, sizeof(array), __VA_ARGS__)

/* These always end the text with a NUL, and return false if it had to be cut. */
bool text_copy(char *to, size_t size, const char *from);
bool text_format(char *to, size_t size, const char *format, ...) PRINTF(3, 4);
bool text_append(char *to, size_t size, const char *format, ...) PRINTF(3, 4);

/* Appends `from` as one word for a shell, with backslashes where it needs them. */
bool text_append_word(char *to, size_t size, const char *from);

#define DECIMAL_BYTES 24
/* As "%.*f", but what rounds to zero has no minus sign. */
const char *text_decimal(char text[DECIMAL_BYTES], double value, int decimals);

static inline const char *plural(u64 count)
{
	return count == 1 ? "" : "s";
}

const char *text_after(const char *text, const char *prefix); /* NULL without the prefix */
bool text_ends_with(const char *text, const char *suffix);
/* Turns vector<int>::size into vector<>::size. Returns `name` if its brackets do not pair. */
const char *text_without_templates(char *plain, size_t size, const char *name);
const char *text_skip_space(const char *text);
char *text_trim(char *text); /* in place, at both ends */
const char *path_base(const char *path);

/* Copies the next item of a comma list, trimmed, and moves *list on. Skips empty items. */
bool text_next_item(const char **list, char *item, size_t size);

/* For names that people type: letter case is ignored, and '-' equals '_'. */
bool names_equal(const char *a, const char *b);
bool names_include(const char *list, const char *name); /* a comma list of short names */
/* Typing slips between two such names, for "did you mean". */
u32 names_distance(const char *a, const char *b);

/* Bytes in the valid UTF-8 character at `text`, or 0 if there is none. */
u32 utf8_length(const char *text);
