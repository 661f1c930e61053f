#pragma once

/* A report's samples of one event, grouped by some of the fields that the report kept. */

#include "core/report/report.h"

struct row_key {
	u32 place, task;
};

struct report_row {
	struct row_key key;
	struct tally self;
	struct tally total; /* with callees, where the report has stacks; recursion counts once */
	struct tally clock; /* nanoseconds, when rows are not split by code */
	u32 last_count;
};

typedef TABLE(struct report_row) row_table;

/*
 * Fills an empty table, which table_find can then search. `fields` are enum report_field; with
 * FIELD_STACK, callers that have no samples of their own get rows too; after `sums_callers` the
 * other fields must then be the report's own fields of code. False for lack of memory.
 */
bool report_rows(struct report *report, u32 event, unsigned fields, row_table *rows);
/* Orders rows by falling self (or total) weight, then by name. They can no longer be searched. */
void rows_sort(const struct report *report, row_table *rows, bool by_total);
int rows_compare_names(const struct report *report, struct row_key a, struct row_key b);

/*
 * The name of the function among the rows that `typed` is, or else is a part of; it may lie in `room`.
 * NULL, with `err` set, for none or several.
 */
const char *rows_find_function(const struct report *report, const row_table *rows,
			       const char *typed, char room[MAX_NAME_BYTES], struct err *err);

/* The mean square of the periods over their squared mean: 1 if all are equal. */
double tally_unevenness(const struct tally *tally);
/* For layouts with room only for samples: deals out the event's again by weight, some to none. */
void report_even_out(struct report *report, u32 event);

/* A percentage and the half-width of its 95% interval, in points. */
struct estimate {
	double percent, margin;
};

struct estimate estimate_share(const struct tally *part, const struct tally *whole);
/* Use of one CPU by a row of report_rows; NaN when the profile has no clock. */
struct estimate row_cpu_use(const struct report *report, u32 event, unsigned fields,
			    const struct report_row *row);
