#pragma once

#include "core/store/layout.h"

/* What a file that is no profile is, and the next step; or NULL. `fd` stands after `header`. */
const char *foreign_kind(int fd, const u8 header[HEADER_BYTES]);
