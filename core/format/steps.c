//build: TIMELINE

/* report --by time. */

#include "core/report/steps.h"

#include <math.h>

#include "core/base/calendar.h"
#include "core/format/columns.h"
#include "core/format/names.h"
#include "core/format/text.h"
#include "core/format/times.h"

#define START_WIDTH 10
#define BAR_WIDTH 20
#define FIGURES_WIDTH 18 /* between those two */
#define TIME_OF_DAY_WIDTH 10

bool steps_cells(struct cells *cells, const struct view *view, u32 index)
{
	const struct steps *steps = view->steps;
	const struct step *step =
		index < steps->rows.len ? &steps->rows.at[index] : &(struct step){ 0 };
	const struct report *report = view->report;
	bool is_named = report->places.at[step->top_place].key.symbol;

	cells->count = 0;
	cells_add_number(cells, "start", seconds_of(step->from_ns), 6);
	cells_add_number(cells, "seconds", seconds_of(step->length_ns), 6);
	cells_add_number(cells, "samples", (double)step->busy.samples, 0);
	cells_add_number(cells, "cpu_percent", step_cpu_use(step, report, view->event), 3);
	cells_add_text(cells, "symbol", is_named ? report_label(report, step->top_place) : "");
	cells_add_text(cells, "image",
		       step->busy.samples ? report_image_path(report, step->top_place) : "");
	return index < steps->rows.len;
}

static double height_of(const struct view *view, const struct step *step)
{
	if (view_event(view)->flags & EVENT_CPU_TIME)
		return step_cpu_use(step, view->report, view->event) / 100;
	return (double)step->busy.weight;
}

static bool shows_time_of_day(const struct view *view)
{
	return view->steps->step_ns >= SECOND;
}

static void write_step(const struct view *view, const struct step *step, double tallest,
		       struct out *out)
{
	const struct report *report = view->report;
	double use = step_cpu_use(step, report, view->event);
	u32 bar = (u32)ceil(BAR_WIDTH * (height_of(view, step) / tallest));
	u32 used = START_WIDTH + FIGURES_WIDTH + BAR_WIDTH + 4;
	char date[CALENDAR_BYTES];

	out_printf(out, "%*.3f", START_WIDTH, seconds_of(step->from_ns));
	if (shows_time_of_day(view)) {
		calendar_format(date, report->times.zero_ns + step->from_ns);
		out_printf(out, " %s", strchr(date, ' '));
		used += TIME_OF_DAY_WIDTH;
	}
	if (isnan(use))
		out_printf(out, "%9s", "-");
	else
		out_printf(out, "%8.0f%%", use);
	out_printf(out, "%9llu", step->busy.samples);
	if (step->busy.samples) {
		out_text(out, "  ");
		out_repeat(out, '#', bar);
		out_repeat(out, ' ', BAR_WIDTH - bar + 2);
		out_name_fitted(out, report_label(report, step->top_place), text_room(used));
	}
	out_char(out, '\n');
}

void steps_write_text(const struct view *view, struct out *out)
{
	const struct steps *steps = view->steps;
	const struct report *report = view->report;
	u32 shown = view->limit ? MIN(view->limit, steps->rows.len) : steps->rows.len, mark = 0;
	double tallest = 1;

	vec_each(&steps->rows, step)
		tallest = fmax(tallest, height_of(view, step));
	out_style(out, view->color, STYLE_BOLD);
	out_printf(out, "%*s%s  CPU use  samples%*stop symbol", START_WIDTH, "start",
		   shows_time_of_day(view) ? "     clock" : "", BAR_WIDTH + 4, "");
	out_style(out, view->color, STYLE_PLAIN);
	out_char(out, '\n');
	for (const struct step *step = steps->rows.at; step < steps->rows.at + shown; step++) {
		write_step(view, step, tallest, out);
		for (; mark < report->times.marks.len &&
		       (report->times.marks.at[mark].time_ns / steps->step_ns <= step->key ||
			step == &steps->rows.at[steps->rows.len - 1]);
		     mark++)
			times_write_mark(report, &report->times.marks.at[mark], START_WIDTH, out);
	}
	if (shown < steps->rows.len)
		text_write_rest(out, steps->rows.len - shown, "row");
	times_write_zero(report, out);
}
