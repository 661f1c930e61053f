//build: TIMELINE

/* report --bursts. */

#include "core/report/bursts.h"

#include <math.h>

#include "core/format/text.h"
#include "core/format/times.h"

bool bursts_cells(struct cells *cells, const struct view *view, u32 index)
{
	const struct episodes *bursts = view->bursts;
	const struct episode *burst =
		index < bursts->list.len ? &bursts->list.at[index] : &(struct episode){ 0 };

	cells_of_key(cells, view, (struct row_key){ burst->place, burst->task });
	cells_add_number(cells, "start", seconds_of(burst->from_ns), 6);
	cells_add_number(cells, "seconds", seconds_of(burst->to_ns - burst->from_ns), 6);
	cells_add_number(cells, "samples", (double)burst->samples, 0);
	return index < bursts->list.len;
}

static void fill_line(const void *source, u32 index, struct text_line *line)
{
	const struct view *view = source;
	const struct report *report = view->report;
	const struct episode *burst = &view->bursts->list.at[index];

	line_add(line, "start", "%.3f", seconds_of(burst->from_ns));
	line_add(line, "seconds", "%.3f", seconds_of(burst->to_ns - burst->from_ns));
	line_add(line, "samples", "%llu", burst->samples);
	line_add_name(line, "symbol", report_label(report, burst->place));
	line_add_name(line, "image", path_base(report_image_path(report, burst->place)));
	line_add_name(line, "thread",
		      report_text(report, report->tasks.at[burst->task].key.thread));
}

static void write_marks(const struct view *view, struct out *out)
{
	const struct report_times *times = &view->report->times;
	u32 shown = view->limit ? MIN(view->limit, times->marks.len) : times->marks.len;

	if (shown)
		out_char(out, '\n');
	for (u32 i = 0; i < shown; i++)
		times_write_mark(view->report, &times->marks.at[i], 0, out);
	if (shown < times->marks.len)
		text_write_rest(out, times->marks.len - shown, "mark");
}

void bursts_write_text(const struct view *view, struct out *out)
{
	const struct episodes *bursts = view->bursts;
	u32 shown = view->limit ? MIN(view->limit, bursts->list.len) : bursts->list.len;

	columns_write(out, view->color, shown, fill_line, view);
	if (shown < bursts->list.len)
		text_write_rest(out, bursts->list.len - shown, "row");
	if (!shown)
		out_text(out,
			 "No bursts: no function bunches beyond chance and its own routine.\n");
	write_marks(view, out);
	times_write_zero(view->report, out);
	if (shown)
		out_printf(out, "To see the first burst alone, use --since +%.3f --until +%.3f.\n",
			   floor(1000 * seconds_of(bursts->list.at->from_ns)) / 1000,
			   ceil(1000 * seconds_of(bursts->list.at->to_ns)) / 1000);
}
