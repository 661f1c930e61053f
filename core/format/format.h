#pragma once

/* Output formats. Each is a file that declares itself with FORMAT. */

#include "core/base/registry.h"
#include "core/report/rows.h"

struct diff;
struct episodes;
struct steps;

/* What is to be shown, and how. */
struct view {
	struct report *report;
	u32 event;
	unsigned by;           /* enum report_field */
	bool by_program;       /* processes of one name are one row */
	row_table rows;        /* sorted; filled for formats that are `tabular` */
	bool with_totals;      /* the rows' totals include callees */
	const char *origin;    /* which file was read, and how old it is */
	const char *selection; /* the options that leave some of it out */
	const char *function;  /* whose callers and callees are wanted */
	u32 limit;             /* rows of text, or 0 for all */
	bool color;
	double min_percent;      /* of a path in the tree */
	const struct diff *diff; /* shown in place of the rows, or NULL */
	const char *old_origin;
	const struct profile_run *old_run;
	const struct steps *steps; /* these too are shown in place of the rows */
	const struct episodes *bursts;
	const char *path; /* of the output, or NULL */
};

/* Returns 0, or -1 with `err` set. An error of `out` is left in it. */
typedef int format_writer(const struct view *view, struct out *out, struct err *err);

struct format {
	const char *name; /* also the ending of a file that chooses it */
	unsigned fields;  /* enum report_field: what it needs besides those of --by */
	bool tabular;
	bool by_name;  /* it has no use for pids and tids */
	bool compares; /* it can show a diff */
	bool binary;
	bool shows_times;  /* it takes the moments that there are */
	bool is_sent;      /* to people, later: it tells its date and its selection */
	bool wants_lines;  /* where there are any */
	bool timed;        /* it needs the moments */
	bool extracts;     /* it needs the report's `extract`, and writes to view->path itself */
	bool self_telling; /* it shows the origin and findings to people, who need no second copy */
	format_writer *write;
};

REGISTRY(struct format, formats);

#define FORMAT(id, ...)                                                                            \
	static const struct format format_##id = { .name = #id, __VA_ARGS__ };                     \
	REGISTER(formats, format_##id)

/* By name; without one, by the end of `path` (or NULL); else text. NULL with `err` set. */
const struct format *format_find(const char *name, const char *path, struct err *err);

/* Groups and sorts the view's rows. Sorted `by_total`, they include functions that only call. */
int view_make_rows(struct view *view, bool by_total, struct err *err);

static inline const struct report_event *view_event(const struct view *view)
{
	return &view->report->events.at[view->event];
}

static inline bool view_shows_cpu_use(const struct view *view)
{
	return !(view->by & (CODE_FIELDS | FIELD_STATE)) &&
	       event_kind(view_event(view)->flags) != EVENT_WAITING_TIME;
}

/* Cycles stand for time, and their number says little. */
static inline bool view_shows_counts(const struct view *view)
{
	return ENABLED(FEATURE_RARE_EVENTS) && event_kind(view_event(view)->flags) == EVENT_COUNT &&
	       *view_event(view)->name && !strstr(view_event(view)->name, "cycles");
}
