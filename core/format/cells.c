#include "core/format/cells.h"

#include "core/base/text.h"
#include "core/sys/clock.h"

const char *format_decimal(char text[24], double value, u32 decimals)
{
	double size = __builtin_fabs(value);
	u32 scale = 1;
	u64 units;

	for (u32 i = 0; i < decimals; i++)
		scale *= 10;
	size = size * scale + 0.5;
	units = size < 1e19 ? (u64)size : UINT64_MAX;
	text_format(text, 24, decimals ? "%s%llu.%0*u" : "%s%llu", value < 0 && units ? "-" : "",
		    units / scale, (int)decimals, (u32)(units % scale));
	return text;
}

void cells_add_text(struct cells *cells, const char *name, const char *text)
{
	cells->at[cells->count++] = (struct cell){ name, true, !*text, text };
}

void cells_add_number(struct cells *cells, const char *name, double value, u32 decimals)
{
	struct cell *cell = &cells->at[cells->count++];

	*cell = (struct cell){ name,  false,   __builtin_isnan(value), cell->number, "",
			       value, decimals };
	format_decimal(cell->number, value, decimals);
}

static void add_id(struct cells *cells, const char *name, i32 id)
{
	cells_add_number(cells, name, id, 0);
	cells->at[cells->count - 1].is_null = id < 0;
}

void cells_of_key(struct cells *cells, const struct view *view, struct row_key key)
{
	const struct report *report = view->report;
	const struct place_key *place = &report->places.at[key.place].key;
	const struct task_key *task = &report->tasks.at[key.task].key;

	cells->count = 0;
	if (view->by & FIELD_LINE) {
		cells_add_text(cells, "file", report_text(report, place->file));
		add_id(cells, "line", place->line ? (i32)place->line : -1);
	}
	if (view->by & FIELD_SYMBOL)
		cells_add_text(cells, "symbol", report_text(report, place->symbol));
	if (view->by & FIELD_IMAGE)
		cells_add_text(cells, "image", report_image_path(report, key.place));
	if (view->by & FIELD_PROCESS) {
		cells_add_text(cells, "process", report_text(report, task->process));
		add_id(cells, "pid", task->pid);
	}
	if (view->by & FIELD_THREAD) {
		cells_add_text(cells, "thread", report_text(report, task->thread));
		add_id(cells, "tid", task->tid);
	}
	if (view->by & FIELD_CPU)
		add_id(cells, "cpu", (i32)task->cpu);
}

static void add_estimate(struct cells *cells, const char *name, const char *margin,
			 struct estimate estimate)
{
	cells_add_number(cells, name, estimate.percent, 3);
	cells_add_number(cells, margin, estimate.margin, 3);
}

void cells_of_row(struct cells *cells, const struct view *view, const struct report_row *row)
{
	const struct report *report = view->report;
	const struct tally *all = &view_event(view)->busy;
	const struct place_key *place = &report->places.at[row->key.place].key;
	u32 cpu = report->tasks.at[row->key.task].key.cpu;

	cells_of_key(cells, view, row->key);
	cells_add_number(cells, "samples", (double)row->self.samples, 0);
	add_estimate(cells, "percent", "margin", estimate_share(&row->self, all));
	if (view->with_totals) {
		cells_add_number(cells, "total_samples", (double)row->total.samples, 0);
		add_estimate(cells, "total_percent", "total_margin",
			     estimate_share(&row->total, all));
	}
	if (!(view->by & CODE_FIELDS))
		add_estimate(cells, "cpu_percent", "cpu_margin",
			     row_cpu_use(report, view->event, view->by, row));
	if (view->by & FIELD_CPU)
		cells_add_number(cells, "covered_seconds",
				 cpu < report->cpus.len
					 ? (double)report->cpus.at[cpu].covered_ns / SECOND
					 : __builtin_nan(""),
				 3);
	if (view->by & FIELD_SYMBOL) {
		struct cell *cell = &cells->at[cells->count++];

		*cell = (struct cell){ "offset", true, !place->size, cell->number };
		TEXT_FORMAT(cell->number, "0x%llx", place->start);
	}
}

void cells_write_json(const struct cells *cells, struct json *json)
{
	for (const struct cell *cell = cells->at; cell < cells->at + cells->count; cell++)
		if (cell->is_text || cell->is_null)
			json_text(json, cell->name, cell->is_null ? NULL : cell->text);
		else
			json_number(json, cell->name, cell->value, (int)cell->decimals);
}
