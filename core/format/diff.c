//build: FEATURE_DIFF

#include "core/format/diff.h"

#include "core/base/text.h"
#include "core/format/text.h"
#include "core/format/times.h"
#include "core/report/ending.h"

static double share_of(const struct diff *diff, const struct diff_row *row, u32 side)
{
	return 100 * (double)row->self[side].weight / (double)diff->whole.self[side].weight;
}

static void add_changes(struct cells *cells, const struct diff *diff, const struct diff_row *row)
{
	static const char names[SIDES][4][12] = {
		{ "samples", "percent", "value", "seconds" },
		{ "old_samples", "old_percent", "old_value", "old_seconds" },
	};

	for (u32 side = 0; side < SIDES; side++) {
		cells_add_number(cells, names[side][0], (double)row->self[side].samples, 0);
		cells_add_number(cells, names[side][1], share_of(diff, row, side), 3);
		cells_add_number(cells, names[side][2], (double)row->self[side].weight, 0);
		cells_add_number(cells, names[side][3], row->time_ns[side] / SECOND, 6);
	}
	cells_add_number(cells, "change_percent", row->change, 3);
	cells_add_bool(cells, "share_significant", row->share_significant);
	cells_add_bool(cells, "cost_significant", row->cost_significant);
	cells_add_bool(cells, "regressed", row->regressed);
}

void diff_cells(struct cells *cells, const struct view *view, const struct diff_row *row)
{
	cells_of_key(cells, view, row->shown);
	add_changes(cells, view->diff, row);
}

void diff_write_json_summary(const struct view *view, struct json *json)
{
	struct cells cells = { 0 };

	add_changes(&cells, view->diff, &view->diff->whole);
	cells_write_json(&cells, json, "whole");
	json_number(json, "old_seconds", seconds_of(view->old_run->duration_ns), 3);
	ending_write_json(view->old_run, "old_command", json);
	json_bool(json, "regressed", view->diff->regressed);
}

/* Cycles stand for time; a cache miss or a fault does not. */
static bool shows_time(const struct view *view)
{
	const struct report_event *event = view_event(view);
	const struct diff_row *whole = &view->diff->whole;

	return event_kind(event->flags) != EVENT_COUNT ||
	       (text_ends_with(event->name, "cycles") && whole->time_ns[SIDE_NEW] > 0 &&
		whole->time_ns[SIDE_OLD] > 0);
}

static const char *format_cost(char text[32], const struct view *view, const struct diff_row *row,
			       u32 side)
{
	static const char units[2][4][4] = { { "", "k", "M", "G" }, { " ns", " us", " ms", " s" } };
	bool is_time = shows_time(view);
	double value = is_time ? row->time_ns[side] : (double)row->self[side].weight;
	u32 unit = 0;

	for (; unit < 3 && value >= 999.5; unit++)
		value /= 1000;
	text_decimal(text, value, !unit || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2);
	text_append(text, 32, "%s", value > 0 ? units[is_time][unit] : "");
	return text;
}

static const char *format_change(char text[32], const struct diff_row *row)
{
	char number[DECIMAL_BYTES];

	if (!row->self[SIDE_OLD].weight)
		return row->self[SIDE_NEW].weight ? "new" : "-";
	if (!row->self[SIDE_NEW].weight)
		return "gone";
	text_format(text, 32, "%s%s%%", row->change > 0 ? "+" : "",
		    text_decimal(number, row->change, row->change < 999));
	return text;
}

static void fill_line(const void *source, u32 index, struct text_line *line)
{
	const struct view *view = source;
	const struct diff_row *row = &view->diff->rows.at[index];
	char text[32];

	line_add_tenths(line, "old %", share_of(view->diff, row, SIDE_OLD), "%");
	line_add_tenths(line, "new % ", share_of(view->diff, row, SIDE_NEW),
			row->share_significant ? "%*" : "% ");
	line_add(line, "old", "%s", format_cost(text, view, row, SIDE_OLD));
	line_add(line, "new", "%s", format_cost(text, view, row, SIDE_NEW));
	line_add(line, "change ", "%s%c", format_change(text, row),
		 row->cost_significant ? '*' : ' ');
	line_add_key(line, view, row->shown);
	if (row->cost_significant)
		line->style = row->change < 0 ? STYLE_GREEN : STYLE_RED;
}

static void write_runs(const struct profile_run *old, const struct profile_run *new,
		       struct out *out)
{
	char text[128], old_ending[ENDING_BYTES], new_ending[ENDING_BYTES];

	TEXT_FORMAT(text, "%.2f s -> %.2f s", seconds_of(old->duration_ns),
		    seconds_of(new->duration_ns));
	text_write_field(out, "Elapsed:", text);
	TEXT_FORMAT(text, "%s -> %s", ending_format(old_ending, old),
		    ending_format(new_ending, new));
	if (old->command_end || new->command_end)
		text_write_field(out, "Command:", text);
}

int diff_write_text(const struct view *view, struct out *out, struct err *err)
{
	const struct diff *diff = view->diff;
	const struct diff_row *whole = &diff->whole;
	u32 shown = view->limit ? MIN(view->limit, diff->rows.len) : diff->rows.len;
	char text[256], old[32], new[32], change[32];

	(void)err;
	text_write_verdict(view, out);
	text_write_field(out, "Old:", view->old_origin);
	text_write_field(out, "New:", view->origin);
	write_runs(view->old_run, &view->report->run, out);
	TEXT_FORMAT(text, "%llu -> %llu of %s", whole->self[SIDE_OLD].samples,
		    whole->self[SIDE_NEW].samples, view_event(view)->name);
	text_write_field(out, "Samples:", text);
	TEXT_FORMAT(text, "%s -> %s; %s in %s, %s sampling noise",
		    format_cost(old, view, whole, SIDE_OLD),
		    format_cost(new, view, whole, SIDE_NEW), format_change(change, whole),
		    view_event(view)->name, whole->cost_significant ? "beyond" : "within");
	text_write_field(out, "Whole:", text);
	out_char(out, '\n');
	columns_write(out, view->color, shown, fill_line, view);
	if (shown < diff->rows.len)
		text_write_rest(out, diff->rows.len - shown, "row");
	out_printf(out, "\n* beyond sampling noise: %u of the %u row%s compared.\n",
		   diff->significant, diff->rows.len, plural(diff->rows.len));
	text_write_findings(view, out);
	return 0;
}

void diff_describe_regression(const struct view *view, char *text, size_t size)
{
	const struct diff *diff = view->diff;
	const struct report *report = view->report;
	const char *separator = "";
	char change[32];

	*text = 0;
	if (diff->whole.regressed) {
		text_format(text, size, "the whole (%s)", format_change(change, &diff->whole));
		separator = ", ";
	}
	vec_each(&diff->rows, row) {
		const struct task_key *task = &report->tasks.at[row->shown.task].key;
		const char *name = report_text(report, task->thread ? task->thread : task->process);

		if (!row->regressed)
			continue;
		if (view->by & CODE_FIELDS)
			name = report_label(report, row->shown.place);
		if (ENABLED(WAITS) && view->by & FIELD_STATE)
			name = thread_state_name(task->state);
		text_append(text, size, "%s%.80s (%s)", separator, *name ? name : "a row",
			    format_change(change, row));
		separator = ", ";
	}
}
