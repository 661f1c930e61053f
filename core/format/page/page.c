//kconfig: config FORMAT_FLAMEGRAPH
//kconfig:	bool "Flame graphs, as one HTML file"
//kconfig:	default SET_DEFAULT
//kconfig:	depends on APPLET_REPORT
//kconfig:	select FORMAT_JSON

/* Writes page.html, then the data that data.js reads. */

#include "core/format/page/page.h"
#include "core/base/text.h"
#include "core/format/json.h"
#include "core/format/page/unpack.h"
#include "core/report/diff.h"

static const u8 packed_page[] = {
#include "generated/page.html.inc"
};

static const struct diff *diff_of(const struct view *view)
{
	return ENABLED(FEATURE_DIFF) ? view->diff : NULL;
}

static void write_names(const struct view *view, struct json *json)
{
	const struct report *report = view->report;
	const struct diff *diff = diff_of(view);

	json_open(json, "frames", '[');
	for (u32 id = 0; id < (diff ? diff->frames.len : report->places.len); id++) {
		u32 place = diff ? diff->frames.at[id].shown.place : id;

		json_open(json, NULL, '[');
		json_text(json, NULL, report_label(report, place));
		json_text(json, NULL, path_base(report_image_path(report, place)));
		json_integer(json, NULL, report_code_kind(report, place));
		json_close(json, ']');
	}
	json_close(json, ']');
	json_open(json, "tasks", '[');
	vec_each(&report->tasks, task) {
		json_open(json, NULL, '[');
		json_text(json, NULL, report_text(report, task->key.process));
		json_text(json, NULL, report_text(report, task->key.thread));
		out_printf(json->out, ",%d,%d,%u", task->key.pid, task->key.tid, task->key.state);
		json_close(json, ']');
	}
	json_close(json, ']');
}

/* These are most of the file, so they are flat lists of numbers without blanks. */
static void write_stacks(const struct view *view, struct json *json)
{
	const struct report *report = view->report;
	const struct diff *diff = diff_of(view);
	u32 old = diff ? diff->events[SIDE_OLD] : NONE;
	const char *comma = "";

	json_open(json, "nodes", '[');
	for (u32 id = 0; id < report->nodes.len; id++) {
		const struct node_key *node = &report->nodes.at[id].key;

		out_printf(json->out, "%s%u,%u", id ? "," : "",
			   node->caller == NONE ? 0 : id - node->caller,
			   diff ? diff->frame_of_place.at[node->place] : node->place);
	}
	json_close(json, ']');
	json_open(json, "counts", '[');
	vec_each(&report->counts, count) {
		if (count->key.event != view->event && count->key.event != old)
			continue;
		out_printf(json->out, "%s%u,%u,%d,%llu,%llu,%u", comma, count->key.node,
			   count->key.task, count->key.event == old, count->tally.samples,
			   count->tally.weight, count->key.cause);
		comma = ",";
	}
	json_close(json, ']');
}

static void write_comparison(const struct view *view, struct json *json)
{
	json_open(json, "comparison", '{');
	json_text(json, "old_origin", view->old_origin);
	json_number(json, "z", view->diff->critical_z, 9);
	json_open(json, "steps", '[');
	for (u32 side = 0; side < SIDES; side++)
		json_number(json, NULL, diff_cost_step(view->diff, side), 3);
	json_close(json, ']');
	json_open(json, "finding_sides", '[');
	vec_each(&view->report->findings.list, finding)
		json_integer(json, NULL, finding->sides);
	json_close(json, ']');
	json_close(json, '}');
}

static int write_page(const struct view *view, struct out *out, struct err *err)
{
	const struct report *report = view->report;
	struct json json = { .out = out };
	byte_buffer page = { 0 };

	if (!page_unpack(packed_page, sizeof(packed_page), &page))
		return err_memory(err);
	out_bytes(out, page.at, page.len);
	vec_free(&page);
	json_open(&json, NULL, '{');
	view_write_json_summary(view, &json);
	json_text(&json, "settings",
		  report->profiles == 1 || report->is_one_run ? report->run.settings : "");
	json_text(&json, "origin", view->origin);
	json_text(&json, "selection", view->selection);
	json_bool(&json, "clock", event_kind(view_event(view)->flags) != EVENT_COUNT);
	json_bool(&json, "has_stacks", report->run.has_stacks);
	json_bool(&json, "knows_wakers", report->knows_wakers);
	json_integer(&json, "period", (i64)view_event(view)->period);
	if (diff_of(view))
		write_comparison(view, &json);
	write_names(view, &json);
	write_stacks(view, &json);
	if (ENABLED(TIMELINE) && report->times.moments.len && page_write_times(view, &json, err))
		return -1;
	json_close(&json, '}');
	out_text(out, "</script>\n");
	return 0;
}

FORMAT(flamegraph,
       .fields = BY_SYMBOL | BY_THREAD | FIELD_STACK | ENABLED(WAITS) * (FIELD_STATE | FIELD_CAUSE),
       .compares = true, .shows_times = true, .is_sent = true, .write = write_page);
