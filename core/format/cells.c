#include "core/format/cells.h"

#include "core/format/diff.h"
#include "core/format/times.h"

void cells_add_text(struct cells *cells, const char *name, const char *text)
{
	cells->at[cells->count++] =
		(struct cell){ name, text, .type = *text ? CELL_TEXT : CELL_NULL };
}

void cells_add_number(struct cells *cells, const char *name, double value, u8 decimals)
{
	cells->at[cells->count++] =
		(struct cell){ name, NULL, value, __builtin_isnan(value) ? CELL_NULL : CELL_NUMBER,
			       decimals };
}

void cells_add_bool(struct cells *cells, const char *name, bool value)
{
	cells->at[cells->count++] = (struct cell){ name, NULL, value, CELL_BOOL };
}

static void add_id(struct cells *cells, const char *name, i32 id)
{
	cells_add_number(cells, name, id < 0 ? __builtin_nan("") : id, 0);
}

void cells_of_key(struct cells *cells, const struct view *view, struct row_key key)
{
	const struct report *report = view->report;
	const struct place_key *place = &report->places.at[key.place].key;
	const struct task_key *task = &report->tasks.at[key.task].key;

	cells->count = 0;
	if (ENABLED(FEATURE_LINES) && view->by & FIELD_LINE) {
		cells_add_text(cells, "file", report_text(report, place->file));
		add_id(cells, "line", place->line ? (i32)place->line : -1);
	}
	if (view->by & FIELD_SYMBOL)
		cells_add_text(cells, "symbol",
			       place->symbol ? report_label(report, key.place) : "");
	if (view->by & FIELD_IMAGE)
		cells_add_text(cells, "image", report_image_path(report, key.place));
	if (view->by_program)
		cells_add_text(cells, "program", report_text(report, task->process));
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
	if (ENABLED(WAITS) && view->by & FIELD_STATE)
		cells_add_text(cells, "state", thread_state_name(task->state));
}

static void add_estimate(struct cells *cells, const char *name, const char *margin,
			 struct estimate estimate)
{
	cells_add_number(cells, name, estimate.percent, 3);
	cells_add_number(cells, margin, estimate.margin, 3);
}

static void add_weights(struct cells *cells, const struct view *view, const struct report_row *row,
			const char *self, const char *total, double unit)
{
	u8 decimals = unit > 1 ? 6 : 0;

	cells_add_number(cells, self, (double)row->self.weight / unit, decimals);
	if (view->with_totals)
		cells_add_number(cells, total, (double)row->total.weight / unit, decimals);
}

static void fill_row(struct cells *cells, const struct view *view, const struct report_row *row)
{
	const struct report *report = view->report;
	const struct tally *all = &view_event(view)->busy;
	const struct place_key *place = &report->places.at[row->key.place].key;
	u32 cpu = report->tasks.at[row->key.task].key.cpu;

	cells_of_key(cells, view, row->key);
	cells_add_number(cells, "samples", (double)row->self.samples, 0);
	add_estimate(cells, "percent", "margin", estimate_share(&row->self, all));
	if (ENABLED(FEATURE_CALL_GRAPH) && view->with_totals) {
		cells_add_number(cells, "total_samples", (double)row->total.samples, 0);
		add_estimate(cells, "total_percent", "total_margin",
			     estimate_share(&row->total, all));
	}
	if (view_shows_cpu_use(view))
		add_estimate(cells, "cpu_percent", "cpu_margin",
			     row_cpu_use(report, view->event, view->by, row));
	if (view->by & FIELD_CPU)
		cells_add_number(cells, "covered_seconds",
				 cpu < report->cpus.len
					 ? (double)report->cpus.at[cpu].covered_ns / SECOND
					 : __builtin_nan(""),
				 3);
	if (view->by & FIELD_SYMBOL) {
		TEXT_FORMAT(cells->offset, place->size ? "0x%llx" : "", place->start);
		cells_add_text(cells, "offset", cells->offset);
	}
	if (ENABLED(WAITS) && report->has_waits &&
	    event_kind(view_event(view)->flags) != EVENT_COUNT)
		add_weights(cells, view, row, "seconds", "total_seconds", SECOND);
	else if (view_shows_counts(view))
		add_weights(cells, view, row, "count", "total_count", 1);
}

/* Past the last row the cells still get their names, for the header of an empty table. */
bool cells_of_row(struct cells *cells, const struct view *view, u32 index)
{
	const struct diff *diff = view->diff;

	if (ENABLED(TIMELINE) && view->steps)
		return steps_cells(cells, view, index);
	if (ENABLED(TIMELINE) && view->bursts)
		return bursts_cells(cells, view, index);
	if (ENABLED(FEATURE_DIFF) && diff) {
		diff_cells(cells, view,
			   index < diff->rows.len ? &diff->rows.at[index] : &diff->whole);
		return index < diff->rows.len;
	}
	fill_row(cells, view,
		 index < view->rows.len ? &view->rows.at[index] : &(struct report_row){ 0 });
	return index < view->rows.len;
}

void cells_write_json(const struct cells *cells, struct json *json, const char *key)
{
	json_open(json, key, '{');
	for (const struct cell *cell = cells->at; cell < cells->at + cells->count; cell++)
		if (cell->type == CELL_NUMBER)
			json_number(json, cell->name, cell->value, cell->decimals);
		else if (cell->type == CELL_BOOL)
			json_bool(json, cell->name, cell->value > 0);
		else
			json_text(json, cell->name, cell->type == CELL_TEXT ? cell->text : NULL);
	json_close(json, '}');
}
