#include "core/report/arcs.h"

static bool add_arcs(struct report *report, u32 count_id, unsigned fields, arc_table *arcs)
{
	const struct report_count *count = &report->counts.at[count_id];
	struct arc_key key = {
		.callee = NONE,
		.task = report_task(report, report->tasks.at[count->key.task].key, fields),
	};

	for (u32 node = count->key.node; node != NONE; node = report->nodes.at[node].key.caller) {
		u32 place = report->nodes.at[node].key.place;

		key.caller = report_place(report, report->places.at[place].key, fields);
		if (key.caller == NONE || key.task == NONE)
			return false;
		if (key.callee != NONE) {
			u32 id = table_intern(arcs, &key);

			if (id == NONE)
				return false;
			if (arcs->at[id].last_count != count_id + 1)
				tally_add(&arcs->at[id].tally, &count->tally);
			arcs->at[id].last_count = count_id + 1;
		}
		key.callee = key.caller;
	}
	return true;
}

bool report_arcs(struct report *report, u32 event, unsigned fields, arc_table *arcs)
{
	for (u32 id = 0; id < report->counts.len; id++)
		if (report->counts.at[id].key.event == event && !add_arcs(report, id, fields, arcs))
			return false;
	return true;
}
