#include "core/format/format.h"

#include "core/base/feature.h"
#include "core/base/text.h"

const struct format *format_find(const char *name, const char *path, struct err *err)
{
	const char *dot = path ? strrchr(path_base(path), '.') : NULL, *symbol;
	char names[96] = "";

	registry_each(formats, each) {
		const char *suffix = (*each)->suffix;

		if (name ? names_equal(name, (*each)->name)
			 : dot && suffix && strlen(path) >= strlen(suffix) &&
				    names_equal(path + strlen(path) - strlen(suffix), suffix))
			return *each;
		TEXT_APPEND(names, " %s", (*each)->name);
	}
	/* Text in a file whose name promises another format would be a surprise. */
	if (!name) {
		if (dot && names_equal(dot, ".html"))
			name = "flamegraph";
		else if (dot && (text_ends_with(path, ".pb.gz") || names_equal(dot, ".pprof")))
			name = "pprof";
		else if (dot && feature_symbol("FORMAT_", dot + 1))
			name = dot + 1;
		return format_find(name ? name : "text", NULL, err);
	}
	symbol = feature_symbol("FORMAT_", name);
	if (symbol)
		err_set(err, "this build has no %s format; build it with %s=y", name, symbol);
	else
		err_usage(err, "unknown format '%s'; use one of:%s", name, names);
	return NULL;
}

int view_make_rows(struct view *view, bool by_total, struct err *err)
{
	struct report *report = view->report;
	row_table *rows = &view->rows;

	view->with_totals =
		ENABLED(FEATURE_CALL_GRAPH) && view->by & CODE_FIELDS && report->run.has_stacks;
	if (!report_rows(report, view->event, view->by | (view->with_totals ? FIELD_STACK : 0),
			 rows))
		return err_memory(err);
	rows_sort(report, rows, by_total);
	while (!by_total && view->by != FIELD_CPU && rows->len &&
	       !rows->at[rows->len - 1].self.samples)
		rows->len--;
	return 0;
}
