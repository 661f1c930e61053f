#pragma once

#include "core/base/cursor.h"
#include "core/image/elf.h"

/*
 * The content of a compressed section, if it is at most `limit` bytes. One without SHF_COMPRESSED
 * is taken to be of GNU's older kind, whose name starts with .zdebug.
 */
bool elf_inflate(const struct elf_file *elf, const struct elf_section *section, size_t limit,
		 byte_buffer *to);

/* True if the input gives exactly that many bytes. Needs FEATURE_ZSTD. */
bool inflate_zstd(const struct cursor *in, u8 *to, size_t bytes);
