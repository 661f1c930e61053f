#pragma once

#include "core/image/elf.h"

/* The content of an SHF_COMPRESSED section, if it is at most `limit` bytes. */
bool elf_inflate(const struct elf_file *elf, const struct elf_section *section, size_t limit,
		 byte_buffer *to);
