//kconfig: config APPLET_REPORT
//kconfig:	bool "report: show where the time went"
//kconfig:	default y
//kconfig: config FEATURE_REPORT_MERGE
//kconfig:	bool "report: merge several profiles"
//kconfig:	default SET_DEFAULT
//kconfig:	depends on APPLET_REPORT
//kconfig: config FEATURE_COLOR
//kconfig:	bool "Colour in tables on a terminal"
//kconfig:	default SET_DEFAULT

#include "applets/applet.h"
#include "applets/output.h"
#include "applets/reading.h"
#include "core/base/parse.h"
#include "core/base/text.h"
#include "core/format/calls.h"
#include "core/format/diff.h"
#include "core/format/text.h"
#include "core/sys/file.h"
#include "core/sys/process.h"

#define TERMINAL_ROWS 30
#define TREE_PERCENT 0.5

struct report_request {
	struct reading reading, old_reading;
	const char *by, *format, *output, *limit;
	const char *callers, *percent_limit, *old, *fail_over;
	bool by_total, inlined, tree;
};

#define ROW(kind, letter, name, field, value, help)                                                \
	OPTION(kind, letter, name, struct report_request, field, value, help)

#define ROW_IF(feature, kind, name, field, value, help)                                            \
	OPTION_IF(feature, kind, 0, name, struct report_request, field, value, help)

static const struct option report_options[] = {
	ROW(TEXT, 0, "by", by, "KEY", "symbol, image, process, thread, cpu or line"),
	ROW(TEXT, 0, "format", format, "FORMAT", "text, json, csv, folded, flamegraph or pprof"),
	ROW(TEXT, 'o', "output", output, "FILE", "write here; its ending may choose the format"),
	ROW(TEXT, 'n', "rows", limit, "N", "rows of text; 0 for all (on a terminal: 30)"),
	ROW_IF(FEATURE_CALL_GRAPH, FLAG, "children", by_total, "",
	       "order by total, callees included"),
	ROW_IF(FEATURE_LINES, FLAG, "inline", inlined, "", "show inlined functions as frames"),
	ROW_IF(FEATURE_CALL_GRAPH, FLAG, "tree", tree, "", "show the calls from the top down"),
	ROW_IF(FEATURE_CALL_GRAPH, TEXT, "percent-limit", percent_limit, "PERCENT",
	       "smallest path in the tree (0.5)"),
	ROW_IF(FEATURE_CALL_GRAPH, TEXT, "callers", callers, "SYMBOL",
	       "show who calls it, and whom it calls"),
	ROW_IF(FEATURE_DIFF, TEXT, "diff", old, "OLD", "show what changed since this profile"),
	ROW_IF(FEATURE_DIFF, TEXT, "fail-over", fail_over, "PERCENT",
	       "with --diff, exit 1 if a cost grew more"),
	ROW_IF(FEATURE_ROTATE, TEXT, "since", reading.span.since, "TIME",
	       "only profiles after this: 03:00, 2h, a date"),
	ROW_IF(FEATURE_ROTATE, TEXT, "until", reading.span.until, "TIME",
	       "only profiles before this"),
	OPTIONS_OF(reading_options, struct report_request, reading),
	OPTIONS_END,
};

static int parse_key(const char *name, unsigned *fields, struct err *err)
{
	static const struct {
		char name[8];
		u16 fields;
	} keys[] = {
		{ "symbol", BY_SYMBOL },      { "image", FIELD_IMAGE },
		{ "process", FIELD_PROCESS }, { "thread", BY_THREAD },
		{ "cpu", FIELD_CPU },         { "line", BY_SYMBOL | FIELD_LINE },
	};

	for (u32 i = 0; i < ARRAY_LEN(keys); i++)
		if (!name || names_equal(name, keys[i].name)) {
			*fields = keys[i].fields;
			return 0;
		}
	return err_usage(
		err, "--by cannot be '%s'; use symbol, image, process, thread, cpu or line", name);
}

/* Leaves *percent as it is for NULL. */
static int parse_percent(const char *option, const char *text, double *percent, struct err *err)
{
	char number[32];
	u64 millionths;

	if (!text)
		return 0;
	text_copy(number, MIN(sizeof(number), strcspn(text, "%") + 1), text);
	if (!parse_decimal(number, 1000000, &millionths))
		return err_usage(err, "--%s cannot be '%s'; give a percentage such as 5", option,
				 text);
	*percent = (double)millionths / 1000000;
	return 0;
}

static int check_views(const struct report_request *request, const struct format *format,
		       struct view *view, struct err *err)
{
	bool calls = request->tree || request->callers || request->percent_limit;

	if ((calls || request->by_total) && !ENABLED(FEATURE_CALL_GRAPH))
		return reading_lacks("CALL_GRAPH", err);
	if ((request->old || request->fail_over) && !ENABLED(FEATURE_DIFF))
		return reading_lacks("DIFF", err);
	if (ENABLED(FEATURE_CALL_GRAPH) && calls) {
		if (request->tree == !!request->callers || request->old || view->by != BY_SYMBOL ||
		    strcmp(format->name, "text") || (request->percent_limit && !request->tree))
			return err_usage(
				err, "--tree (with --percent-limit) and --callers are text "
				     "views by symbol; give one, without --by, --diff or --format");
		view->function = request->callers;
		view->min_percent = TREE_PERCENT;
		return parse_percent("percent-limit", request->percent_limit, &view->min_percent,
				     err);
	}
	if (!ENABLED(FEATURE_DIFF))
		return 0;
	if (request->fail_over && !request->old)
		return err_usage(err,
				 "--fail-over needs a profile to compare with; add --diff OLD");
	if (request->old && request->by_total)
		return err_usage(err, "--diff compares each row's own cost; leave out --children");
	if (request->old && (!format->compares || view->by & FIELD_LINE))
		return err_usage(err, "--diff cannot be shown %s; leave that option out",
				 format->compares ? "--by line, as lines move"
						  : "in that --format");
	return 0;
}

/* Checks the request, and works out what the report must keep for it. */
static int plan(const struct report_request *request, const struct format *format,
		struct view *view, struct err *err)
{
	struct report *report = view->report;
	bool terminal = !request->output && sys_is_terminal(STDOUT_FILENO);
	const char *term = sys_env("TERM");
	u64 limit = terminal ? TERMINAL_ROWS : 0;

	if (parse_key(request->by, &view->by, err) || check_views(request, format, view, err))
		return -1;
	if (request->limit && !parse_count(request->limit, &limit))
		return err_usage(err, "--rows cannot be '%s'; give a whole number", request->limit);
	if (format->binary && terminal)
		return err_usage(err, "%s is binary and would garble the terminal; add -o FILE",
				 format->name);
	view->limit = (u32)MIN(limit, UINT32_MAX);
	view->color = ENABLED(FEATURE_COLOR) && terminal && !sys_env("NO_COLOR") && term &&
		      strcmp(term, "dumb");
	report->by_name = format->by_name;
	report->fields = view->by | format->fields;
	if (!(report->fields & CODE_FIELDS))
		report->fields &= ~(unsigned)FIELD_STACK;
	if (request->inlined || view->by & FIELD_LINE)
		report->fields |= FIELD_INLINE;
	return report->fields & FIELD_INLINE && !ENABLED(FEATURE_LINES)
		       ? reading_lacks("LINES", err)
		       : 0;
}

/* A command's arguments may hold a password, and files are made to be passed on. */
static void drop_arguments(struct profile_run *run)
{
	char *program =
		text_after(run->settings, "-- ") ? run->settings : strstr(run->settings, " -- ");

	if (program)
		program = strstr(program, "-- ") + strlen("-- ");
	/* Another profiler's command line need not mark where the profiled command starts. */
	if (!strcmp(run->source, "import"))
		program = run->settings;
	if (program)
		program[strcspn(program, " ")] = 0;
}

static int write_output(const char *path, const struct format *format, format_writer *write,
			const struct view *view, struct err *err)
{
	struct output file = { 0 };

	if (path || !format->self_telling)
		drop_arguments(&view->report->run);
	if (!path)
		return write(view, &standard_output, err);
	if (output_open(&file, path, err))
		return -1;
	return output_close(&file, path, write(view, &file.out, err), err);
}

static int show(struct report_request *request, const struct format *format, struct view *view,
		struct err *err)
{
	format_writer *write = format->write;

	view->event = reading_load(&request->reading, view->report, err);
	if (view->event == NONE ||
	    (format->tabular &&
	     view_make_rows(view,
			    ENABLED(FEATURE_CALL_GRAPH) && (request->by_total || request->callers),
			    err)))
		return -1;
	if (ENABLED(FEATURE_CALL_GRAPH) && (request->tree || request->callers)) {
		if (!view->report->run.has_stacks)
			return err_set(err, "the profile has no stacks; record with -g");
		if (request->callers && calls_find_function(view, err))
			return -1;
		write = request->tree ? calls_write_tree : calls_write_neighbours;
	}
	if (!format->self_telling || request->output) {
		reading_tell(&request->reading, view->report);
		text_write_samples(view, &standard_error);
		out_flush(&standard_error);
	}
	return write_output(request->output, format, write, view, err);
}

/* The old side comes first, so that what the report says of the run is of the new one. */
static int load_sides(struct reading *old, struct reading *new, struct report *report,
		      struct diff *diff, struct err *err)
{
	u32 same;

	report->merging = true;
	report->side = SIDE_OLD;
	diff->events[SIDE_OLD] = reading_load(old, report, err);
	if (diff->events[SIDE_OLD] == NONE)
		return -1;
	report->run = (struct profile_run){ 0 };
	report->profiles = 0;
	report->side = SIDE_NEW;
	diff->events[SIDE_NEW] = reading_load(new, report, err);
	if (diff->events[SIDE_NEW] == NONE)
		return -1;
	report->side = SIDE_OLD;
	same = report_event(report, report->events.at[diff->events[SIDE_NEW]].name, err);
	report->side = SIDE_NEW;
	if (same != NONE)
		diff->events[SIDE_OLD] = same;
	return 0;
}

/* Lost samples make a cost look smaller, so no growth is not enough for a pass. */
static int judge_gate(const char *limit, const struct view *view, struct err *err)
{
	enum severity worst = findings_worst(&view->report->findings);
	const char *verdict = findings_verdict(&view->report->findings);
	char grown[400];

	out_flush(&standard_output);
	if (worst == SEVERITY_WARNING)
		applet_say("opbox: --fail-over judged a comparison that is %s; see its warnings",
			   verdict);
	if (worst == SEVERITY_ERROR)
		return err_set(err,
			       "--fail-over cannot judge a comparison that is %s; mend what its "
			       "errors name, and record again",
			       verdict);
	if (!view->diff->regressed)
		return EXIT_DONE;
	diff_describe_regression(view, grown, sizeof(grown));
	return err_set(err, "grown by more than --fail-over %s: %s", limit, grown);
}

static int show_diff(struct report_request *request, const struct format *format, struct view *view,
		     struct diff *diff, struct err *err)
{
	struct reading *old = &request->old_reading;

	*old = request->reading;
	old->inputs = (word_list){ &request->old, 1, 1 };
	old->span = (struct span){ 0 };
	diff->fail_over = -1;
	if (parse_percent("fail-over", request->fail_over, &diff->fail_over, err) ||
	    load_sides(old, &request->reading, view->report, diff, err) ||
	    diff_compare(diff, view->report, view->by, err))
		return -1;
	view->event = diff->events[SIDE_NEW];
	view->diff = diff;
	view->old_origin = old->origin;
	if (!format->self_telling || request->output) {
		applet_say("Old:     %s", old->origin);
		reading_tell(&request->reading, view->report);
	}
	if (write_output(request->output, format, format->write, view, err))
		return -1;
	return request->fail_over ? judge_gate(request->fail_over, view, err) : EXIT_DONE;
}

static int run_report(void *parsed, char **operands, struct err *err)
{
	struct report_request *request = parsed;
	const struct format *format = format_find(request->format, request->output, err);
	struct report report = { 0 };
	struct view view = { .report = &report, .origin = request->reading.origin };
	struct diff diff = { 0 };
	int status;

	if (request->output && !strcmp(request->output, "-"))
		request->output = NULL;
	if (!format || plan(request, format, &view, err))
		return -1;
	/* Operands are inputs too, so that a shell pattern can name a fleet's files. */
	for (; *operands; operands++) {
		const char **input = vec_push(&request->reading.inputs);

		if (!input)
			return err_memory(err);
		*input = *operands;
	}
	if (ENABLED(FEATURE_DIFF) && request->old)
		status = show_diff(request, format, &view, &diff, err);
	else
		status = show(request, format, &view, err);
	table_free(&diff.rows);
	table_free(&view.rows);
	reading_close(&report);
	return status;
}

APPLET(report, .name = "report", .summary = "Show where the time went.",
       .usage = "[OPTIONS] [FILE...]",
       .example = "opbox report --by thread\nopbox report -i app.opbox -o flame.html",
       .options = report_options, .style = OPTIONS_WITH_OPERANDS,
       .request_bytes = sizeof(struct report_request), .run = run_report);
