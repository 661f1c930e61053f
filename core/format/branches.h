#pragma once

/* A report's call paths as a tree, in which a function that calls itself appears once. */

#include "core/format/format.h"

struct branch {
	struct node_key key;
	u32 id;
	u64 self, total;
};

typedef TABLE(struct branch) branch_table;

/* Fills a zeroed table, by caller and then the heaviest first. False for lack of memory. */
bool branches_grow(branch_table *branches, const struct view *view);
u32 branches_first_callee(const branch_table *branches,
			  u32 caller); /* an id, or NONE for the roots */
