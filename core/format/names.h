#pragma once

/* Names from the device, where out_name alone is not enough. */

#include "core/base/out.h"

/* As out_name, with `replacement` for each `special`, which is an ASCII character. */
void out_name_replacing(struct out *out, const char *name, char special, const char *replacement);

u32 name_width(const char *name); /* in a terminal's columns */
/* Writes at most `width` columns, with ".." in place of the middle, and returns how many. */
u32 out_name_fitted(struct out *out, const char *name, u32 width);
