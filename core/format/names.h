#pragma once

/* Names from the device, where out_name alone is not enough. */

#include "core/base/out.h"
#include "core/base/vec.h"

/* As out_name, with `replacement` for each `special`, which is an ASCII character. */
void out_name_replacing(struct out *out, const char *name, char special, const char *replacement);

/* Appends what out_name would write; false for lack of memory. */
bool buffer_append_name(byte_buffer *buffer, const char *name);

u32 name_width(const char *name); /* in a terminal's columns */
/*
 * Writes at most `width` columns, and returns how many. Template arguments go first, and then ".."
 * takes the place of the middle.
 */
u32 out_name_fitted(struct out *out, const char *name, u32 width);
