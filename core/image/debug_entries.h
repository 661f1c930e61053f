#pragma once

/* Finds functions, and those inlined in them, among the entries of debug information. */

#include "core/image/debug_parts.h"

#define MAX_SCOPE_DEPTH 256

/* Code of a compilation unit or of a function. */
struct code_range {
	u64 start, end;
	Dwarf_Die entry;
};

typedef VEC(struct code_range) range_list;

/* `split` is the split unit that the entry is in, or NULL. */
void code_ranges_add(range_list *ranges, const struct split_unit *split, Dwarf_Die *entry);
void code_ranges_sort(range_list *ranges);
Dwarf_Die *code_ranges_find(const range_list *ranges, u64 address); /* or NULL */

struct debug_unit {
	range_list functions;
	struct split_unit *split; /* or NULL */
	bool is_partial;          /* some of its functions may be unknown */
};

void debug_unit_index(struct debug_unit *unit, Dwarf_Die *entry);
/*
 * Gives the function and those inlined at the address, outermost first, and returns how many. A
 * chain with a gap would show calls that were never made, so unless all can be read it gives NONE.
 */
u32 debug_unit_chain(const struct debug_unit *unit, u64 address, Dwarf_Die chain[MAX_SCOPE_DEPTH]);
const char *debug_function_name(Dwarf_Die *function); /* or NULL */
