#pragma once

/* Go's table of functions, which its runtime needs and so no stripping removes. */

#include "core/image/elf.h"
#include "core/image/lookup.h"

/* Both need FEATURE_GO_NAMES. */
bool elf_has_go_names(struct elf_file *elf);
void names_from_go(struct lookup *lookup, struct elf_file *elf);
