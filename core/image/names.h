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

/* From a file like /proc/kallsyms. */
void names_from_kallsyms(struct lookup *lookup, int fd, bool is_live);
/* Only if the file is of this release, and of a kind that always runs where it was linked. */
bool names_from_vmlinux(struct lookup *lookup, const char *path, const char *release);
/* 1 when the file shows addresses, 0 when it shows zeros, or -errno. Closes the descriptor. */
int kallsyms_shows_addresses(int fd);
int kallsyms_open_live(void);

/* The perf-PID.map of a live process, or -errno. */
int jit_map_open(i32 pid);
void names_from_jit_map(struct lookup *lookup, int fd);
