#pragma once

/* Finds a process's runtime among its mappings. Call these only if ENABLED(FEATURE_GDB_JIT). */

#include "core/image/generated/runtime.h"
#include "core/task/mappings.h"

/* To search the symbols of every library would cost too much. */
bool may_be_runtime(const char *path);
struct runtime *runtime_among(struct mappings *mappings, const struct image *program,
			      struct profile *profile, i32 pid);
