#pragma once

#include "core/image/image.h"

/*
 * Reads the memory of a process that maps this image, as it is now. Returns how many bytes came:
 * none if the process has ended, may not be read, or ran on another machine.
 */
size_t image_read_memory(const struct image *image, i32 pid, u64 address, void *to, size_t bytes);
