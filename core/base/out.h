#pragma once

#include "core/base/util.h"

/* Buffered output to a descriptor: `struct out out = { .fd = 1 }`. The first error sticks. */
struct out {
	int fd;
	int error; /* -errno */
	u32 used;
	char buffer[4096];
};

void out_bytes(struct out *out, const void *bytes, size_t count);
void out_char(struct out *out, char c);
void out_repeat(struct out *out, char c, size_t count);
/* For our own text. One call formats less than a buffer's worth. */
void out_text(struct out *out, const char *text);
void out_printf(struct out *out, const char *format, ...) PRINTF(2, 3);
int out_flush(struct out *out); /* returns out->error */

/*
 * For names from the device: control codes and bytes that are not UTF-8 become \xNN. Returns the
 * characters written; with a NULL `out` it only counts them.
 */
size_t out_name(struct out *out, const char *name);
/* Such text, broken between words to end before column 80. `column` is where it starts. */
void out_wrapped(struct out *out, const char *text, size_t column, size_t indent);
