#pragma once

/* The names that prctl gives to anonymous memory. Only /proc shows them. */

#include "core/task/proc.h"

bool is_named_anon(const char *path);
/* Steps through the executable mappings of a maps file that have such a name. */
bool next_named_anon(struct lines *maps, struct mapping_record *mapping);
