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
#include "core/base/headroom.h"
#include "core/base/parse.h"
#include "core/base/text.h"
#include "core/format/calls.h"
#include "core/format/diff.h"
#include "core/format/text.h"
#include "core/report/bursts.h"
#include "core/report/ending.h"
#include "core/report/extract.h"
#include "core/report/steps.h"
#include "core/sys/clock.h"
#include "core/sys/file.h"
#include "core/sys/process.h"

#define TERMINAL_ROWS 30
#define TREE_PERCENT 0.5
#define KEY_NAMES "symbol, image, program, process, thread, cpu, line, time, state or waker"

struct report_request {
	struct reading reading, old_reading;
	const char *by, *format, *output, *limit;
	const char *callers, *percent_limit, *old, *fail_over, *step;
	bool by_total, inlined, tree, bursts, blame;
};

/* What a view may point to. */
struct workings {
	struct report report;
	struct diff diff;
	struct profile_run old_run;
	struct steps steps;
	struct episodes bursts;
	struct extract extract;
	char selection[256], function[MAX_NAME_BYTES];
};

#define ROW(kind, letter, name, field, value, help)                                                \
	OPTION(kind, letter, name, struct report_request, field, value, help)

#define ROW_IF(feature, kind, name, field, value, help)                                            \
	OPTION_IF(feature, kind, 0, name, struct report_request, field, value, help)

static const struct option report_options[] = {
	ROW(TEXT, 0, "by", by, "KEY", KEY_NAMES),
	ROW(TEXT, 0, "format", format, "FORMAT",
	    "text, json, csv, folded, flamegraph, svg, pprof, script, firefox or opbox"),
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
	ROW_IF(FEATURE_REPORT_SPAN, TEXT, "since", reading.span.since, "TIME",
	       "only after this: +7.25, end-10s, 03:00, 2h"),
	ROW_IF(FEATURE_REPORT_SPAN, TEXT, "until", reading.span.until, "TIME", "only before this"),
	ROW_IF(TIMELINE, TEXT, "step", step, "TIME", "length of a row of --by time"),
	ROW_IF(TIMELINE, FLAG, "bursts", bursts, "", "show the functions that bunch in time"),
	ROW_IF(WAITS, FLAG, "blame", blame, "", "charge each wait to what caused it"),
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
		{ "time", BY_SYMBOL },        { "program", FIELD_PROCESS },
		{ "state", FIELD_STATE },     { "waker", BY_THREAD | FIELD_WAKER },
	};

	for (u32 i = 0; i < ARRAY_LEN(keys); i++)
		if (!name || names_equal(name, keys[i].name)) {
			*fields = keys[i].fields;
			return 0;
		}
	return err_usage(err, "--by cannot be '%s'; use " KEY_NAMES, name);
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
		return err_lacks(err, "call graph", "FEATURE_CALL_GRAPH");
	if ((request->old || request->fail_over) && !ENABLED(FEATURE_DIFF))
		return err_lacks(err, "--diff", "FEATURE_DIFF");
	if (ENABLED(FEATURE_CALL_GRAPH) && calls) {
		if (request->tree == !!request->callers || request->old || view->by != BY_SYMBOL ||
		    strcmp(format->name, "text") || (request->percent_limit && !request->tree))
			return err_usage(
				err, "--tree (with --percent-limit) and --callers are text "
				     "views by symbol; give one, without --by, --diff or --format");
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
	if (request->old && format->compares && !format->tabular && view->by != BY_SYMBOL)
		return err_usage(err, "the page compares functions; leave out --by");
	if (request->old && (!format->compares || view->by & FIELD_LINE))
		return err_usage(err, "--diff cannot be shown %s; leave that option out",
				 format->compares ? "--by line, as lines move"
						  : "in that --format");
	return 0;
}

static int plan_times(const struct report_request *request, const struct format *format,
		      struct workings *workings, struct view *view, struct err *err)
{
	bool by_time = request->by && names_equal(request->by, "time");

	if (!by_time && !request->bursts && !request->step)
		return 0;
	if (!ENABLED(TIMELINE))
		return err_lacks(err, "timeline", "TIMELINE");
	if (request->step && !by_time)
		return err_usage(err, "--step is the length of a row of --by time; add that");
	if (!format->tabular || (request->bursts && request->by) || request->old || request->tree ||
	    request->callers || request->by_total)
		return err_usage(err,
				 "--by time and --bursts are views of their own, as text, json or "
				 "csv; give one, without another view");
	if (request->step && (!parse_duration(request->step, SECOND, &workings->steps.step_ns) ||
			      !workings->steps.step_ns))
		return err_usage(err, "--step cannot be '%s'; give a time such as 100ms",
				 request->step);
	view->report->times.wants_moments = true;
	if (by_time) {
		view->steps = &workings->steps;
	} else {
		view->bursts = &workings->bursts;
		view->by = BY_SYMBOL | BY_THREAD;
	}
	return 0;
}

static bool needs_waits(const struct report_request *request, const struct view *view)
{
	return request->blame || view->by & (FIELD_STATE | FIELD_WAKER);
}

static int plan_waits(struct report_request *request, const struct format *format,
		      struct view *view, struct err *err)
{
	struct reading *reading = &request->reading;
	struct report *report = view->report;

	if (!ENABLED(WAITS))
		return needs_waits(request, view) ? err_lacks(err, "waits", "WAITS") : 0;
	if (request->blame && (view->by & FIELD_WAKER || format->extracts))
		return err_usage(err, "--blame cannot be shown that way; leave it out");
	if (request->blame)
		report->fields |= FIELD_BLAME;
	if (request->tree)
		report->fields |= FIELD_WAIT_KERNEL;
	report->joins_waits = !reading->event || names_equal(reading->event, WALL_EVENT_NAME);
	if (report->fields & (FIELD_BLAME | FIELD_WAKER))
		report->joins_waits = false;
	report->sets_idle_aside = !strcmp(format->name, "text") && !request->old &&
				  !request->callers && !reading->filter.threads.len &&
				  !report->times.wants_moments &&
				  (view->by & FIELD_WAKER || !(view->by & BY_THREAD));
	return 0;
}

/* Checks the request, and works out what the report must keep for it. */
static int plan(struct report_request *request, const struct format *format,
		struct workings *workings, struct view *view, struct err *err)
{
	struct report *report = view->report;
	bool terminal = !request->output && sys_is_terminal(STDOUT_FILENO);
	const char *term = ENABLED(FEATURE_COLOR) ? sys_env("TERM") : NULL;
	u64 limit;

	if (parse_key(request->by, &view->by, err) || check_views(request, format, view, err) ||
	    plan_times(request, format, workings, view, err))
		return -1;
	limit = terminal && !view->steps ? TERMINAL_ROWS : 0;
	if (request->limit && !parse_count(request->limit, &limit))
		return err_usage(err, "--rows cannot be '%s'; give a whole number", request->limit);
	if (format->binary && terminal)
		return err_usage(err, "%s is binary and would garble the terminal; add -o FILE",
				 format->name);
	view->limit = (u32)MIN(limit, UINT32_MAX);
	view->color = term && terminal && !sys_env("NO_COLOR") && strcmp(term, "dumb");
	view->path = request->output;
	if (ENABLED(FORMAT_FLAMEGRAPH) + ENABLED(FORMAT_SVG) && format->is_sent) {
		request->reading.wants_date = true;
		view->selection = reading_selection(&request->reading, workings->selection,
						    sizeof(workings->selection));
	}
	if (ENABLED(FORMAT_OPBOX) && format->extracts) {
		report->extract = &workings->extract;
		report->extract->event = request->reading.event;
	}
	report->times.wants_moments |= format->timed;
	report->times.takes_any = ENABLED(TIMELINE) && format->shows_times && !request->old;
	view->by_program = request->by && names_equal(request->by, "program");
	report->by_name = format->by_name || view->by_program;
	text_fit_to(request->output ? -1 : STDOUT_FILENO);
	report->fields = view->by | format->fields;
	if (!(report->fields & CODE_FIELDS))
		report->fields &= ~(unsigned)FIELD_STACK;
	report->sums_callers = format->tabular && !request->tree && !request->callers &&
			       !report->times.wants_moments;
	if (plan_waits(request, format, view, err))
		return -1;
	if (ENABLED(FEATURE_LINES) && format->wants_lines)
		report->fields |= FIELD_LINE;
	if (request->inlined || report->fields & FIELD_LINE)
		report->fields |= FIELD_INLINE;
	return report->fields & FIELD_INLINE && !ENABLED(FEATURE_LINES)
		       ? err_lacks(err, "source lines", "FEATURE_LINES")
		       : 0;
}

/* A command's arguments may hold a password, and files are made to be passed on. */
static void drop_arguments(struct profile_run *run)
{
	char *program = text_after(run->settings, "-- ") ? run->settings
							 : strcasestr(run->settings, " -- ");

	if (program)
		program = strcasestr(program, "-- ") + strlen("-- ");
	/* Another profiler's command line need not mark where the profiled command starts. */
	if (!strcmp(run->source, "import"))
		program = run->settings +
			  (text_after(run->settings, EXTRACT_MARK) ? strlen(EXTRACT_MARK) : 0);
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
		headroom_keep_for_file(STDOUT_FILENO);
	if (!path || (ENABLED(FORMAT_OPBOX) && format->extracts))
		return write(view, &standard_output, err);
	if (output_open(&file, path, err))
		return -1;
	headroom_keep_for_file(file.out.fd);
	return output_close(&file, path, write(view, &file.out, err), err);
}

static int make_rows(const struct report_request *request, struct workings *workings,
		     struct view *view, struct err *err)
{
	if (ENABLED(TIMELINE) && view->steps)
		return steps_make(&workings->steps, view->report, view->event, err);
	if (ENABLED(TIMELINE) && view->bursts)
		return bursts_find(&workings->bursts, view->report, view->event, err);
	return view_make_rows(
		view, ENABLED(FEATURE_CALL_GRAPH) && (request->by_total || request->callers), err);
}

static int check_waits(const struct report_request *request, const struct view *view,
		       struct err *err)
{
	if (!ENABLED(WAITS) || !needs_waits(request, view) || view->report->has_waits)
		return 0;
	return err_set(err, "the profile has no waits; record with --off-cpu");
}

static int show(struct report_request *request, const struct format *format,
		struct workings *workings, struct view *view, struct err *err)
{
	format_writer *write = format->write;

	view->event = reading_load(&request->reading, view->report, err);
	if (view->event == NONE || check_waits(request, view, err) ||
	    (format->tabular && make_rows(request, workings, view, err)))
		return -1;
	if (ENABLED(FEATURE_CALL_GRAPH) && (request->tree || request->callers)) {
		if (!view->report->run.has_stacks)
			return err_set(err, "the profile has no stacks; record with -g");
		if (request->callers && !(view->function = rows_find_function(
						  view->report, &view->rows, request->callers,
						  workings->function, err)))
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
static int load_sides(struct reading *old, struct reading *new, struct workings *workings,
		      struct err *err)
{
	struct report *report = &workings->report;
	struct diff *diff = &workings->diff;
	u32 same;

	report->merging = report->by_name = true;
	report->side = SIDE_OLD;
	diff->events[SIDE_OLD] = reading_load(old, report, err);
	if (diff->events[SIDE_OLD] == NONE)
		return -1;
	workings->old_run = report->run;
	report->run = (struct profile_run){ 0 };
	if (ENABLED(TIMELINE))
		times_release(&report->times);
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
	char grown[400], old[ENDING_BYTES], new[ENDING_BYTES];

	out_flush(&standard_output);
	if (endings_differ(view->old_run, &view->report->run))
		return err_set(err,
			       "--fail-over cannot compare these runs: the old command %s, and the "
			       "new one %s; mend that, and record again",
			       ending_format(old, view->old_run),
			       ending_format(new, &view->report->run));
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

static int show_diff(struct report_request *request, const struct format *format,
		     struct workings *workings, struct view *view, struct err *err)
{
	struct reading *old = &request->old_reading;
	struct diff *diff = &workings->diff;
	word_list inputs = { 0 };
	const char **input = vec_push(&inputs);

	if (!input)
		return err_memory(err);
	*input = request->old;
	/* The two sides share one list of places to look for binaries. */
	if (ENABLED(APPLET_ARCHIVE) &&
	    (reading_open_archives(&inputs, &request->reading.symfs, err) ||
	     reading_open_archives(&request->reading.inputs, &request->reading.symfs, err))) {
		vec_free(&inputs);
		return -1;
	}
	*old = request->reading;
	old->inputs = inputs;
	old->span = (struct span){ 0 };
	diff->fail_over = -1;
	diff->wants_frames = !format->tabular;
	if (parse_percent("fail-over", request->fail_over, &diff->fail_over, err) ||
	    load_sides(old, &request->reading, workings, err) || check_waits(request, view, err) ||
	    diff_compare(diff, view->report, view->by, err))
		return -1;
	view->event = diff->events[SIDE_NEW];
	view->diff = diff;
	view->old_origin = old->origin;
	view->old_run = &workings->old_run;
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
	struct workings workings = { 0 };
	struct view view = { .report = &workings.report, .origin = request->reading.origin };
	int status;

	if (request->output && !strcmp(request->output, "-"))
		request->output = NULL;
	if (!format || plan(request, format, &workings, &view, err))
		return -1;
	/* Operands are inputs too, so that a shell pattern can name a fleet's files. */
	for (; *operands; operands++) {
		const char **input = vec_push(&request->reading.inputs);

		if (!input)
			return err_memory(err);
		*input = *operands;
	}
	request->reading.with_series = true;
	if (ENABLED(FEATURE_DIFF) && request->old)
		status = show_diff(request, format, &workings, &view, err);
	else
		status = show(request, format, &workings, &view, err);
	if (ENABLED(TIMELINE)) {
		table_free(&workings.steps.rows);
		vec_free(&workings.bursts.list);
		profile_free(&workings.extract.profile);
	}
	if (ENABLED(FEATURE_DIFF)) {
		diff_free(&workings.diff);
		vec_free(&request->old_reading.inputs);
	}
	table_free(&view.rows);
	reading_close(&workings.report);
	return status;
}

APPLET(report, .name = "report", .summary = "Show where the time went.",
       .usage = "[OPTIONS] [FILE...]",
       .example = "opbox report --by thread\nopbox report -i app.opbox -o flame.html",
       .options = report_options, .style = OPTIONS_WITH_OPERANDS,
       .request_bytes = sizeof(struct report_request), .run = run_report);
