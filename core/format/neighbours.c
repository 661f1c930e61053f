//build: FEATURE_CALL_GRAPH

#include "core/base/text.h"
#include "core/format/calls.h"
#include "core/format/text.h"
#include "core/report/arcs.h"

/* The callers, or the callees, of one function. */
struct neighbours {
	const struct view *view;
	const struct report_row *function;
	const char *head;
	row_table rows; /* `self` is the samples whose stack holds the call */
};

static void fill_line(const void *source, u32 index, struct text_line *line)
{
	const struct neighbours *list = source;
	const struct report_row *row = &list->rows.at[index];
	struct estimate share = estimate_share(&row->self, &view_event(list->view)->busy);

	line_add_tenths(line, "of all", share.percent, "%");
	line_add_tenths(line, "+/-", share.margin, "");
	line_add_tenths(line, "of it", estimate_share(&row->self, &list->function->total).percent,
			"%");
	line_add(line, "samples", "%llu", row->self.samples);
	line_add_name(line, list->head, report_label(list->view->report, row->key.place));
	line_add_name(line, "image",
		      path_base(report_image_path(list->view->report, row->key.place)));
}

static bool write_list(const struct view *view, const struct report_row *function,
		       const arc_table *arcs, bool callers, struct out *out)
{
	struct neighbours list = { view, function, callers ? "called by" : "calls" };
	bool listed = true;

	vec_each(arcs, arc) {
		struct report_row *row;

		if ((callers ? arc->key.callee : arc->key.caller) != function->key.place)
			continue;
		row = vec_push(&list.rows);
		listed &= row != NULL;
		if (row)
			*row = (struct report_row){
				.key.place = callers ? arc->key.caller : arc->key.callee,
				.self = arc->tally,
			};
	}
	rows_sort(view->report, &list.rows, false);
	out_char(out, '\n');
	columns_write(out, view->color, list.rows.len, fill_line, &list);
	if (!list.rows.len)
		out_text(out, callers ? "No caller was sampled.\n" : "No callee was sampled.\n");
	table_free(&list.rows);
	return listed;
}

int calls_write_neighbours(const struct view *view, struct out *out, struct err *err)
{
	arc_table arcs = { 0 };
	bool whole = report_arcs(view->report, view->event, &arcs), found = false;

	for (u32 i = 0; whole && i < view->rows.len; i++) {
		struct view one = *view;
		const struct report_row *row = &view->rows.at[i];

		if (!report_is_called(view->report, row->key.place, view->function))
			continue;
		if (found)
			out_char(out, '\n');
		else
			text_write_header(view, out);
		found = true;
		one.rows.at += i;
		text_write_rows(&one, 1, out);
		whole = write_list(view, row, &arcs, true, out) &&
			write_list(view, row, &arcs, false, out);
	}
	text_write_footer(view, out);
	table_free(&arcs);
	return whole ? 0 : err_memory(err);
}
