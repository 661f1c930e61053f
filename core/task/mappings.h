#pragma once

/* The executable mappings of one address space. NULL is an empty set. */

#include "core/task/tasks.h"

struct mappings;

/* Another holder of the same set, as after a fork; the first to change it gets a copy. */
struct mappings *mappings_share(struct mappings *set);
/* `bytes` is the running total of the memory that sets take. */
void mappings_release(struct mappings *set, size_t *bytes);
/*
 * Trims those that the mapping overlaps, and takes its own hold on the image. Without memory the
 * set becomes empty, since what it holds might now be wrong.
 */
void mappings_add(struct mappings **set, const struct mapping *mapping, size_t *bytes);
const struct mapping *mappings_find(struct mappings *set, u64 address); /* or NULL */
const struct mapping *mappings_at(struct mappings *set, u32 index);     /* NULL past the last */
