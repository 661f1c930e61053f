#pragma once

/* Who calls whom, in a report that kept FIELD_STACK. */

#include "core/report/rows.h"

struct report_arc {
	struct arc_key {
		u32 caller, callee, group; /* as struct arc_ends gave them */
	} key;
	struct tally tally; /* the samples whose stack holds the arc, once or more */
	u32 last_count;
};

typedef TABLE(struct report_arc) arc_table;

/* Says what the arcs join. Each function gives an id of its own choice, or NONE to leave that out. */
struct arc_ends {
	u32 (*group_of)(void *user, const struct report_count *count);
	u32 (*function_of)(void *user, const struct report_count *count, u32 place);
	void *user;
	u64 depth; /* how many calls of a stack count, from its leaf */
};

/* These fill an empty table, and return false for lack of memory. */
bool report_arcs_between(const struct report *report, u32 event, const struct arc_ends *ends,
			 arc_table *arcs);
/* Between the places themselves, in one group. The caller may be the mark of a cut stack. */
bool report_arcs(const struct report *report, u32 event, arc_table *arcs);
