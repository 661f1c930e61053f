#pragma once

/* Who calls whom, in a report that kept FIELD_STACK. */

#include "core/report/rows.h"

struct report_arc {
	struct arc_key {
		u32 caller, callee; /* places, as in the keys of rows of the same fields */
		u32 task;
	} key;
	struct tally tally; /* the samples whose stack holds the arc, once or more */
	u32 last_count;
};

typedef TABLE(struct report_arc) arc_table;

/* Fills an empty table. The caller may be the mark of a cut stack. False for lack of memory. */
bool report_arcs(struct report *report, u32 event, unsigned fields, arc_table *arcs);
