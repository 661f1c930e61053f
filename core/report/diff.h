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

typedef TABLE(struct diff_row) diff_table;

struct diff {
	/* Set these, zero the rest, and call diff_compare. */
	u32 events[SIDES];
	double fail_over; /* percent of growth that is a regression, or negative */
	bool wants_frames;

	double critical_z; /* standard errors that a change must pass */
	struct diff_row whole;
	diff_table rows;            /* the significant first, then by the size of the change */
	u32 significant, regressed; /* rows, the whole among the second */
	/* Every place as the rows would match it, callers too. Only `shown` is set in a frame. */
	diff_table frames;
	id_list frame_of_place;
};

/* `fields` are those of report_rows. Refuses sides of different events. */
int diff_compare(struct diff *diff, struct report *report, unsigned fields, struct err *err);
void diff_free(struct diff *diff);

/* What one sample is worth on that side. */
static inline double diff_cost_step(const struct diff *diff, u32 side)
{
	return diff->whole.self[side].squares / (double)diff->whole.self[side].weight;
}
