//build: APPLET_REPORT

#include "core/format/text.h"

#include "core/base/text.h"
#include "core/format/diff.h"
#include "core/format/names.h"
#include "core/format/times.h"
#include "core/format/waits.h"
#include "core/report/ending.h"

#define LABEL_WIDTH 9

void text_write_verdict(const struct view *view, struct out *out)
{
	const char *verdict = findings_verdict(&view->report->findings);

	out_printf(out, "%-*s", LABEL_WIDTH, "Verdict:");
	out_style(out, view->color,
		  *verdict == 'g'   ? STYLE_GREEN
		  : *verdict == 'd' ? STYLE_YELLOW
				    : STYLE_RED);
	out_text(out, verdict);
	out_style(out, view->color, STYLE_PLAIN);
	out_char(out, '\n');
}

void text_write_field(struct out *out, const char *label, const char *text)
{
	out_printf(out, "%-*s", LABEL_WIDTH, label);
	out_wrapped(out, text, LABEL_WIDTH, LABEL_WIDTH);
}

/* These say the same in every report from a device, so their advice is left to the recording. */
static bool is_routine(const struct finding *note)
{
	return names_include("no-pmu,kernel-hidden,waits-partial,tick-accounting", note->code);
}

void text_write_findings(const struct view *view, struct out *out)
{
	const struct findings *findings = &view->report->findings;
	char line[sizeof(struct finding)];

	if (findings->list.len)
		out_char(out, '\n');
	vec_each(&findings->list, each)
		if (each->severity > SEVERITY_NOTE)
			finding_write(each, out);
	vec_each(&findings->list, each)
		if (each->severity == SEVERITY_NOTE) {
			TEXT_FORMAT(line,
				    is_routine(each) || !*each->advice ? "note: %s: %s"
								       : "note: %s: %s -> %s",
				    each->code, each->message, each->advice);
			out_name(out, line);
			out_char(out, '\n');
		}
}

void text_write_samples(const struct view *view, struct out *out)
{
	const struct report *report = view->report;
	const struct report_event *event = view_event(view);
	u64 samples = event->busy.samples + event->idle_samples;
	char text[512], number[DECIMAL_BYTES];

	TEXT_FORMAT(text, "%llu%s%s in %s s", samples, *event->name ? " of " : "", event->name,
		    text_decimal(number, (double)report->run.duration_ns / SECOND, 2));
	if (event->idle_samples)
		TEXT_APPEND(text, "; %llu idle (%s%%), not in the shares", event->idle_samples,
			    text_decimal(number,
					 100 * (double)event->idle_samples / (double)samples, 1));
	if (ENABLED(FEATURE_REPORT_FILTERS) && event->unselected.samples)
		TEXT_APPEND(text, "; %llu more filtered out", event->unselected.samples);
	if (report->run.lost)
		TEXT_APPEND(text, "; %llu lost", report->run.lost);
	if (view_shows_counts(view))
		TEXT_APPEND(text, "; it counted %llu, which is no measure of time",
			    event->busy.weight);
	vec_each(&report->events, each)
		if (each != event && report_shows(report, each))
			TEXT_APPEND(text, "; also -e %s", each->name);
	text_write_field(out, "Samples:", text);
}

void text_write_header(const struct view *view, struct out *out)
{
	const struct profile_run *run = &view->report->run;
	char ending[ENDING_BYTES];

	text_write_verdict(view, out);
	text_write_field(out, "Profile:", view->origin);
	if (*run->settings && (view->report->profiles == 1 || view->report->is_one_run)) {
		out_printf(out, "%-*s", LABEL_WIDTH, "Run:");
		out_name_fitted(out, run->settings, text_room(LABEL_WIDTH));
		out_char(out, '\n');
	}
	if (run->command_end)
		text_write_field(out, "Command:", ending_format(ending, run));
	text_write_samples(view, out);
	if (event_has_waits(view_event(view)->flags))
		waits_write_summary(view, out);
	out_char(out, '\n');
}

void text_write_footer(const struct view *view, struct out *out)
{
	if (event_has_waits(view_event(view)->flags))
		waits_write_idle(view, out);
	text_write_findings(view, out);
}

static void add_id(struct text_line *line, const char *head, i32 id)
{
	line_add(line, head, id < 0 ? "-" : "%d", id);
}

void line_add_key(struct text_line *line, const struct view *view, struct row_key key)
{
	const struct report *report = view->report;
	const struct place_key *place = &report->places.at[key.place].key;
	const struct task_key *task = &report->tasks.at[key.task].key;
	const char *image = report_image_path(report, key.place);

	if (ENABLED(FEATURE_LINES) && view->by & FIELD_LINE)
		line_add(line, "line", place->line ? "%.140s:%u" : "%s",
			 path_base(place->line ? report_text(report, place->file) : image),
			 place->line)
			->is_name = true;
	if (view->by & FIELD_SYMBOL)
		line_add_name(line, "symbol",
			      place->symbol || place->size ? report_label(report, key.place)
							   : "(no symbol)");
	if (view->by & FIELD_IMAGE && !(view->by & FIELD_LINE))
		line_add_name(line, "image", view->by & FIELD_SYMBOL ? path_base(image) : image);
	if (view->by & FIELD_PROCESS && !report->by_name)
		add_id(line, "pid", task->pid);
	if (view->by & FIELD_THREAD && !report->by_name)
		add_id(line, "tid", task->tid);
	if (view->by & FIELD_THREAD)
		line_add_name(line, "thread", report_text(report, task->thread));
	if (view->by & FIELD_PROCESS)
		line_add_name(line, view->by_program ? "program" : "process",
			      report_text(report, task->process));
	if (view->by & FIELD_CPU)
		add_id(line, "cpu", (i32)task->cpu);
	if (ENABLED(WAITS) && view->by & FIELD_STATE)
		line_add_name(line, "state", thread_state_name(task->state));
}

static void fill_line(const void *source, u32 index, struct text_line *line)
{
	const struct view *view = source;
	const struct report *report = view->report;
	const struct report_row *row = &view->rows.at[index];
	const struct tally *all = &view_event(view)->busy;
	struct estimate share = estimate_share(&row->self, all);
	u32 cpu = report->tasks.at[row->key.task].key.cpu;

	line_add_tenths(line, ENABLED(FEATURE_CALL_GRAPH) && view->with_totals ? "self" : "share",
			share.percent, "%");
	line_add_tenths(line, "+/-", share.margin, "");
	if (ENABLED(FEATURE_CALL_GRAPH) && view->with_totals)
		line_add_tenths(line, "total", estimate_share(&row->total, all).percent, "%");
	if (event_has_waits(view_event(view)->flags))
		waits_add_times(line, view, &row->self);
	else
		line_add(line, "samples", "%llu", row->self.samples);
	if (view_shows_counts(view))
		line_add(line, "count", "%llu", row->self.weight);
	if (view_shows_cpu_use(view)) {
		struct estimate use = row_cpu_use(report, view->event, view->by, row);

		line_add_tenths(line, "CPU use", use.percent, "%");
		line_add_tenths(line, "+/-", use.margin, "");
	}
	if (view->by & FIELD_CPU)
		line_add_tenths(line, "watched",
				cpu < report->cpus.len
					? (double)report->cpus.at[cpu].covered_ns / SECOND
					: __builtin_nan(""),
				" s");
	line_add_key(line, view, row->key);
	/* A row that its own margin could swallow says little. */
	if (ENABLED(FEATURE_COLOR) && share.margin > share.percent &&
	    row->self.samples >= row->total.samples)
		line->style = STYLE_DIM;
}

void text_write_rows(const struct view *view, u32 rows, struct out *out)
{
	columns_write(out, view->color, rows, fill_line, view);
}

static void write_table(const struct view *view, struct out *out)
{
	u32 shown = view->limit ? MIN(view->limit, view->rows.len) : view->rows.len;
	struct tally rest = { 0 };
	char number[DECIMAL_BYTES];

	text_write_rows(view, shown, out);
	for (u32 i = shown; i < view->rows.len; i++)
		tally_add(&rest, &view->rows.at[i].self);
	if (shown < view->rows.len)
		out_printf(out, "%u more row%s, with %s%%; -n 0 shows them all.\n",
			   view->rows.len - shown, plural(view->rows.len - shown),
			   text_decimal(number,
					estimate_share(&rest, &view_event(view)->busy).percent, 1));
	if (!view->rows.len)
		out_text(out, "No samples to show.\n");
}

static int write_text(const struct view *view, struct out *out, struct err *err)
{
	if (ENABLED(FEATURE_DIFF) && view->diff)
		return diff_write_text(view, out, err);
	text_write_header(view, out);
	if (ENABLED(TIMELINE) && (view->steps || view->bursts))
		(view->steps ? steps_write_text : bursts_write_text)(view, out);
	else
		write_table(view, out);
	text_write_footer(view, out);
	return 0;
}

FORMAT(text, .fields = FIELD_STACK | FIELD_STATE | FIELD_CAUSE, .tabular = true, .compares = true,
       .self_telling = true, .write = write_text);

void text_write_rest(struct out *out, u32 count, const char *what)
{
	out_printf(out, "%u more %s%s; -n 0 shows them all.\n", count, what, plural(count));
}
