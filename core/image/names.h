#pragma once

/* Where names come from. Each source answers a sorted lookup. */

#include "core/image/elf.h"
#include "core/image/lookup.h"
#include "core/profile/profile.h"

/* Adds the address at a file offset. False for an offset that no segment holds. */
bool lookup_add_offset(struct lookup *lookup, const struct elf_file *elf, u64 offset, u32 id);

/* From all that the file and its debug file hold. Code with no name may still get bounds. */
void names_from_elf(struct lookup *lookup, struct elf_file *elf);
void names_from_plt(struct lookup *lookup, const struct elf_file *elf);
/* The ELF file inside .gnu_debugdata, or NULL. */
struct elf_file *minidebug_open(const struct elf_file *elf);

/* Only if the file is of this release, and of a kind that always runs where it was linked. */
bool names_from_vmlinux(struct lookup *lookup, const char *path, const char *release);

/* False for a name that is not mangled. Needs FEATURE_DEMANGLE. */
bool demangle(const char *name, bool with_parameters, char *to, size_t size);
