#pragma once

#include "core/base/table.h"

struct string_row {
	struct {
		u32 hash, rank; /* rank tells apart strings of one hash */
	} key;
	u32 offset;
};

/* Interned strings with dense ids. Id 0 is "". All zeros is an empty set. */
struct strings {
	TABLE(struct string_row) rows; /* row N is id N + 1 */
	byte_buffer text;
};

/* Each returns the id, or NONE when memory has run out. `text` must lie outside the set. */
u32 strings_intern(struct strings *strings, const char *text);
u32 strings_intern_bytes(struct strings *strings, const char *text, size_t length);
/* Valid until the next string is added. An unknown id gives "". */
const char *strings_get(const struct strings *strings, u32 id);
size_t strings_bytes(const struct strings *strings);
void strings_free(struct strings *strings);
