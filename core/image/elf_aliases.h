#pragma once

/*
 * Several symbols can name the same code. Either they are one function's aliases, and the lookup
 * picks the plainest, or the compiler or linker folded functions that came out identical. Nothing
 * tells which of those ran, so their code is named "first | second".
 */

#include "core/image/lookup.h"
#include "core/image/symbols.h"

#define FOLDED_MARK " | "
/* Android's dynamic linker puts this before each of its own symbols. */
#define ANDROID_LINKER_PREFIX "__dl_"

struct alias {
	u64 start, size;
	char *name;
	bool is_weak;
};

/* All zeros is an empty one. */
struct aliases {
	VEC(struct alias) all;
	size_t bytes;
};

/* Notes a function that holds a wanted address. False when memory has run out. */
bool aliases_add(struct aliases *aliases, const struct elf_symbol *symbol, const char *name);
/* Renames the folded code in the lookup, and frees what was noted. */
void aliases_finish(struct aliases *aliases, struct lookup *lookup);
