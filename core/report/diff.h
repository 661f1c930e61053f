#pragma once

/* What changed between two sides of a report, and whether sampling noise could explain it. */

#include "core/report/rows.h"

enum { SIDE_NEW, SIDE_OLD, SIDES };

struct diff_row {
	struct diff_key {
		u32 image, symbol, task;
		u32 mangled, twin; /* 0 for a function that the other side lacks */
	} key;
	struct row_key shown; /* the row of the new side, if it has one */
	struct tally self[SIDES];
	double time_ns[SIDES]; /* NaN without a clock */
	double change;         /* of the cost, which is the event's total, in percent; NaN if new */
	bool share_significant, cost_significant;
	bool regressed;
};

struct diff {
	/* Set these, zero the rest, and call diff_compare. */
	u32 events[SIDES];
	double fail_over; /* percent of growth that is a regression, or negative */

	double critical_z;   /* standard errors that a change must pass */
	double largest_step; /* the weight of a sample, on the side where it is larger */
	struct diff_row whole;
	TABLE(struct diff_row) rows; /* the significant first, then by the size of the change */
	u32 significant, regressed;  /* rows, the whole among the second */
};

/* `fields` are those of report_rows. Refuses sides of different events. */
int diff_compare(struct diff *diff, struct report *report, unsigned fields, struct err *err);
