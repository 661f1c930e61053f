//build: APPLET_TOP

/* A frame as text or JSON. */

#include "applets/top/frame.h"
#include "core/base/text.h"
#include "core/format/cells.h"
#include "core/format/json.h"
#include "core/format/text.h"
#include "core/sys/clock.h"

#define TEXT_WIDTH 79
#define MAX_WARNING_LINES 2
#define CPU_CELL_WIDTH 14
#define TICKS_CELL_WIDTH 29

struct shown_table {
	const struct frame *frame;
	const struct view *view;
	bool with_ticks;
};

static bool any_ticks_disagree(const struct frame *frame, const struct view *view, u32 rows)
{
	for (u32 row = 0; !(view->by & CODE_FIELDS) && row < MIN(rows, view->rows.len); row++)
		if (frame_ticks_disagree(frame, view, &view->rows.at[row]))
			return true;
	return false;
}

static void fill_line(const void *source, u32 index, struct text_line *line)
{
	const struct shown_table *table = source;
	const struct view *view = table->view;
	const struct report_row *row = &view->rows.at[index];
	bool is_code = view->by & CODE_FIELDS;
	struct estimate figure = is_code ? estimate_share(&row->self, &view_event(view)->busy)
					 : row_cpu_use(view->report, view->event, view->by, row);

	line_add_tenths(line, is_code ? "  share" : "CPU use", figure.percent, "%");
	line_add_tenths(line, " +/-", figure.margin, "");
	if (table->with_ticks)
		line_add_tenths(line, "by ticks", frame_ticks(table->frame, view, row), "%");
	line_add_key(line, view, row->key);
}

static void write_table(const struct frame *frame, enum frame_table which, u32 rows, bool color,
			struct out *out)
{
	const struct view *view = &frame->views[which];
	struct shown_table table = { frame, view, any_ticks_disagree(frame, view, rows) };

	if (!rows)
		return;
	out_char(out, '\n');
	columns_write(out, color, rows, fill_line, &table);
}

/* Each of these returns the lines that it wrote. */
static u32 write_cpus(const struct frame *frame, u32 max_lines, struct out *out)
{
	const struct view *view = &frame->views[TABLE_CPUS];
	u32 width = any_ticks_disagree(frame, view, NONE) ? TICKS_CELL_WIDTH : CPU_CELL_WIDTH;
	u32 across = (TEXT_WIDTH + 2) / (width + 2), lines = 0;
	char text[48], number[DECIMAL_BYTES];

	for (u32 i = 0; i < view->rows.len && lines < max_lines; i++) {
		const struct report_row *row = &view->rows.at[i];
		struct estimate use = row_cpu_use(view->report, view->event, view->by, row);
		bool ends_line = i % across == across - 1 || i + 1 == view->rows.len;

		TEXT_FORMAT(text, "cpu%-3u%6s%%", view->report->tasks.at[row->key.task].key.cpu,
			    text_decimal(number, MIN(use.percent, 100), 1));
		if (frame_ticks_disagree(frame, view, row))
			TEXT_APPEND(text, " (by ticks %s%%)",
				    text_decimal(number, frame_ticks(frame, view, row), 0));
		out_printf(out, "%-*s", ends_line ? 0 : (int)width + 2, text);
		if (ends_line)
			out_char(out, '\n');
		lines += ends_line;
	}
	return lines;
}

static u32 write_warnings(const struct findings *findings, struct out *out)
{
	char text[TEXT_WIDTH + 1];
	u32 lines = 0;

	vec_each(&findings->list, finding) {
		if (finding->severity == SEVERITY_NOTE || lines == MAX_WARNING_LINES)
			continue;
		if (!TEXT_FORMAT(text, "%s: %s", finding->code, finding->message))
			memcpy(text + TEXT_WIDTH - 2, "..", 3);
		out_style(out, true, STYLE_YELLOW);
		out_name(out, text);
		out_style(out, true, STYLE_PLAIN);
		out_char(out, '\n');
		lines++;
	}
	return lines;
}

static void write_summary(const struct frame *frame, struct out *out)
{
	const struct report *report = &frame->report;
	char busy[DECIMAL_BYTES], margin[DECIMAL_BYTES], seconds[DECIMAL_BYTES];

	out_printf(out, "Busy %s%% +/- %s of %u CPU%s; %llu sample%s in %s s by %s; %s\n",
		   text_decimal(busy, frame->busy.percent, 1),
		   text_decimal(margin, frame->busy.margin, 1), frame->cpus, plural(frame->cpus),
		   view_event(frame->views)->busy.samples,
		   plural(view_event(frame->views)->busy.samples),
		   text_decimal(seconds, (double)report->run.duration_ns / SECOND, 1),
		   report->run.source, findings_verdict(&report->findings));
}

void frame_write_text(const struct frame *frame, const struct frame_layout *layout, struct out *out)
{
	u32 tasks = MIN(layout->rows, frame->views[layout->tasks].rows.len);
	u32 functions = MIN(layout->rows, frame->views[TABLE_FUNCTIONS].rows.len);
	u32 used = 1 + 2 * 2 + 2; /* the summary, the heads of two tables, and the line of keys */

	write_summary(frame, out);
	used += write_cpus(frame, layout->lines ? layout->lines / 4 : NONE, out);
	if (layout->lines) {
		used += write_warnings(&frame->report.findings, out);
		while (tasks + functions && used + tasks + functions > layout->lines)
			*(tasks > functions ? &tasks : &functions) -= 1;
	}
	write_table(frame, layout->tasks, tasks, layout->lines, out);
	write_table(frame, TABLE_FUNCTIONS, functions, layout->lines, out);
	if (!frame->views[TABLE_THREADS].rows.len)
		out_text(out, "\nNothing ran.\n");
	out_char(out, '\n');
}

void frame_write_json(const struct frame *frame, const struct frame_layout *layout, struct out *out)
{
	static const char *const names[FRAME_TABLES] = { "cpus", "processes", "threads",
							 "functions" };
	struct json json = { .out = out };
	struct cells cells;

	json_open(&json, NULL, '{');
	view_write_json_summary(frame->views, &json);
	json_number(&json, "busy_percent", frame->busy.percent, 3);
	json_number(&json, "busy_margin", frame->busy.margin, 3);
	for (u32 i = 0; i < FRAME_TABLES; i++) {
		const struct view *view = &frame->views[i];
		u32 rows = MIN(view->rows.len, i == TABLE_CPUS ? NONE : layout->rows);

		json_open(&json, names[i], '[');
		for (u32 row = 0; row < rows; row++) {
			cells_of_row(&cells, view, row);
			if (i != TABLE_FUNCTIONS)
				cells_add_number(&cells, "tick_percent",
						 frame_ticks(frame, view, &view->rows.at[row]), 3);
			cells_write_json(&cells, &json, NULL);
		}
		json_close(&json, ']');
	}
	json_close(&json, '}');
}
