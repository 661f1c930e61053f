#include "core/format/format.h"

#include "core/base/feature.h"
#include "core/base/text.h"

/* Text in a file whose name promises another format would be a surprise. */
#define FOREIGN_ENDINGS                                                                            \
	"png,jpg,jpeg,gif,pdf,xml,yaml,tsv,xlsx,gz,zip,pb,prof,data,pftrace,perfetto-trace,trace," \
	"cpuprofile,speedscope"

/* The name of the format that a file's name asks for, which this build may lack; or NULL. */
static const char *format_of_file(const char *path)
{
	const char *dot = strrchr(path_base(path), '.');

	if (!dot)
		return "text";
	if (names_include(".html,.htm", dot))
		return "flamegraph";
	if (dot - path >= 3 && names_equal(dot - 3, ".pb.gz"))
		return "pprof";
	if (names_equal(dot, ".collapsed"))
		return "folded";
	if (text_ends_with(path, ".firefox.json"))
		return "firefox";
	if (feature_symbol(KIND_FORMAT, dot + 1))
		return dot + 1;
	return names_include(FOREIGN_ENDINGS, dot + 1) ? NULL : "text";
}

const struct format *format_find(const char *name, const char *path, struct err *err)
{
	const char *symbol;
	char names[96] = "";

	if (!name)
		name = path ? format_of_file(path) : "text";
	registry_each(formats, each) {
		if (name && names_equal(name, (*each)->name))
			return *each;
		TEXT_APPEND(names, " %s", (*each)->name);
	}
	symbol = name ? feature_symbol(KIND_FORMAT, name) : NULL;
	if (symbol)
		err_lacks(err, "such format", symbol);
	else
		err_usage(err, "unknown format '%s'; give --format one of:%s",
			  name ? name : strrchr(path, '.'), names);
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
