#pragma once

#include "core/base/vec.h"

/* Appends the text that `gzip -n` packed at build time; false for lack of memory. */
bool page_unpack(const u8 *packed, u32 count, byte_buffer *text);
