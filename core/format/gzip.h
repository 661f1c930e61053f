#pragma once

#include "core/base/out.h"

/* Without FEATURE_DEFLATE its blocks are stored, which every reader takes. False for lack of memory. */
bool gzip_write(struct out *out, const u8 *bytes, u32 count);
