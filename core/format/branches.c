//build: FEATURE_CALL_GRAPH
#include "core/format/branches.h"

#include "core/sys/memory.h"

static bool grow(branch_table *branches, const struct view *view, u32 *branch_of)
{
	const struct report *report = view->report;

	for (u32 node = 0; node < report->nodes.len; node++) {
		struct node_key key = report->nodes.at[node].key;
		u32 id;

		if (key.caller != NONE)
			key.caller = branch_of[key.caller];
		id = key.caller != NONE && branches->at[key.caller].key.place == key.place
			     ? key.caller
			     : table_intern(branches, &key);
		if (id == NONE)
			return false;
		branches->at[id].id = branch_of[node] = id;
	}
	vec_each(&report->counts, count)
		if (count->key.event == view->event)
			branches->at[branch_of[count->key.node]].self += count->tally.weight;
	for (u32 id = branches->len; id--;) {
		struct branch *branch = &branches->at[id];

		branch->total += branch->self;
		if (branch->key.caller != NONE)
			branches->at[branch->key.caller].total += branch->total;
	}
	return true;
}

static int compare_branches(const void *first, const void *second)
{
	const struct branch *a = first, *b = second;

	if (a->key.caller != b->key.caller)
		return a->key.caller < b->key.caller ? -1 : 1;
	if (a->total != b->total)
		return a->total < b->total ? 1 : -1;
	return a->id < b->id ? -1 : 1;
}

bool branches_grow(branch_table *branches, const struct view *view)
{
	u32 *branch_of = sys_alloc(((size_t)view->report->nodes.len + 1) * sizeof(u32));
	bool grown = branch_of && grow(branches, view, branch_of);

	sys_free(branch_of);
	if (grown)
		vec_sort(branches, compare_branches);
	else
		table_free(branches);
	return grown;
}

u32 branches_first_callee(const branch_table *branches, u32 caller)
{
	u32 low = 0, high = branches->len;

	while (low < high) {
		u32 middle = low + (high - low) / 2;

		if (branches->at[middle].key.caller < caller)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
