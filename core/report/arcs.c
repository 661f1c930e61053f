#include "core/report/arcs.h"

static bool add_arcs(const struct report *report, u32 count_id, const struct arc_ends *ends,
		     arc_table *arcs)
{
	const struct report_count *count = &report->counts.at[count_id];
	struct arc_key key = { .callee = NONE, .group = ends->group_of(ends->user, count) };
	u32 node = key.group == NONE ? NONE : count->key.node;

	for (u64 calls = 0; node != NONE && calls <= ends->depth; calls++) {
		key.caller = ends->function_of(ends->user, count, report->nodes.at[node].key.place);
		if (key.caller != NONE && key.callee != NONE) {
			u32 id = table_intern(arcs, &key);

			if (id == NONE)
				return false;
			if (arcs->at[id].last_count != count_id + 1)
				tally_add(&arcs->at[id].tally, &count->tally);
			arcs->at[id].last_count = count_id + 1;
		}
		key.callee = key.caller;
		node = report->nodes.at[node].key.caller;
	}
	return true;
}

bool report_arcs_between(const struct report *report, u32 event, const struct arc_ends *ends,
			 arc_table *arcs)
{
	for (u32 id = 0; id < report->counts.len; id++)
		if (report->counts.at[id].key.event == event && !add_arcs(report, id, ends, arcs))
			return false;
	return true;
}

static u32 one_group(void *user, const struct report_count *count)
{
	(void)user;
	(void)count;
	return 0;
}

static u32 same_place(void *user, const struct report_count *count, u32 place)
{
	(void)user;
	(void)count;
	return place;
}

bool report_arcs(const struct report *report, u32 event, arc_table *arcs)
{
	static const struct arc_ends places = { one_group, same_place, .depth = UINT64_MAX };

	return report_arcs_between(report, event, &places, arcs);
}
