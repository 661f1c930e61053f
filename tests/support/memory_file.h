#pragma once

#include <stddef.h>

/* A descriptor, at offset 0, of a new nameless file that holds these bytes. */
int memory_file(const void *bytes, size_t count);
