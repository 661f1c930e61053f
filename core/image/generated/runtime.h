#pragma once

/* What a runtime in one process tells debuggers of its code. Call these only if ENABLED(FEATURE_GDB_JIT). */

#include "core/image/elf.h"
#include "core/profile/profile.h"

struct runtime;

/*
 * Looks for the lists in a file whose addresses are `shift` below the process's. Returns NULL if it has
 * none, or for lack of memory.
 */
struct runtime *runtime_find(struct profile *profile, i32 pid, const struct elf_file *elf,
			     u64 shift);
void runtime_free(struct runtime *runtime); /* takes NULL */
size_t runtime_bytes(const struct runtime *runtime);

/* These give a named frame for what the address held at that time, or NONE. */
u32 runtime_code_frame(struct runtime *runtime, u64 address, u64 time_ns);
u32 runtime_dex_frame(struct runtime *runtime, u64 address, u64 time_ns);
struct elf_file *runtime_tables(struct runtime *runtime, u64 address, u64 time_ns); /* or NULL */
