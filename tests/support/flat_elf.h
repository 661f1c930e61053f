#pragma once

#include "core/image/elf.h"

#define FLAT_ADDRESS 0x10000

/* An ELF file with no headers: these bytes are its one segment, executable, at FLAT_ADDRESS. */
struct elf_file *flat_elf(u32 machine, const void *bytes, size_t count);
/* Each declares a part of those bytes to be something more. */
void flat_elf_add_segment(struct elf_file *elf, u32 type, u64 offset, u64 bytes);
void flat_elf_add_section(struct elf_file *elf, const char *name, u64 offset, u64 bytes);
