#pragma once

#include "core/base/out.h"

/* A gzip file of stored blocks: every reader takes it, and it needs no compressor. */
void gzip_write(struct out *out, const u8 *bytes, u32 count);
