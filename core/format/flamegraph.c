//kconfig: config FORMAT_FLAMEGRAPH
//kconfig:	bool "Flame graphs, as one HTML file"
//kconfig:	default SET_DEFAULT
//kconfig:	depends on APPLET_REPORT
//kconfig:	select FORMAT_JSON

/* Writes flamegraph.html, then the data that its script draws. */

#include "core/base/text.h"
#include "core/format/json.h"
#include "core/report/diff.h"

static const char page[] = {
#include "generated/flamegraph.html.inc"
};

enum { KIND_PROGRAM, KIND_LIBRARY, KIND_KERNEL, KIND_CUT }; /* as KINDS in the page */

static u32 kind_of(const struct report_image *image)
{
	if (image->key.kind == IMAGE_CUT)
		return KIND_CUT;
	if (image->key.kind == IMAGE_KERNEL)
		return KIND_KERNEL;
	return image->is_program ? KIND_PROGRAM : KIND_LIBRARY;
}

static void write_names(const struct report *report, struct json *json)
{
	json_open(json, "places", '[');
	for (u32 place = 0; place < report->places.len; place++) {
		json_open(json, NULL, '[');
		json_text(json, NULL, report_label(report, place));
		json_text(json, NULL, path_base(report_image_path(report, place)));
		json_integer(json, NULL,
			     kind_of(&report->images.at[report->places.at[place].key.image]));
		json_close(json, ']');
	}
	json_close(json, ']');
	json_open(json, "tasks", '[');
	vec_each(&report->tasks, task) {
		json_open(json, NULL, '[');
		json_text(json, NULL, report_text(report, task->key.process));
		json_text(json, NULL, report_text(report, task->key.thread));
		json_close(json, ']');
	}
	json_close(json, ']');
}

/* These are most of the file, so they are flat lists of numbers without blanks. */
static void write_stacks(const struct view *view, struct json *json)
{
	const struct report *report = view->report;
	u32 old = view->diff ? view->diff->events[SIDE_OLD] : NONE;
	const char *comma = "";

	json_open(json, "nodes", '[');
	for (u32 id = 0; id < report->nodes.len; id++) {
		const struct node_key *node = &report->nodes.at[id].key;

		out_printf(json->out, "%s%u,%u", id ? "," : "",
			   node->caller == NONE ? 0 : id - node->caller, node->place);
	}
	json_close(json, ']');
	json_open(json, "counts", '[');
	vec_each(&report->counts, count) {
		if (count->key.event != view->event && count->key.event != old)
			continue;
		out_printf(json->out, "%s%u,%u,%d,%llu,%llu", comma, count->key.node,
			   count->key.task, count->key.event == old, count->tally.samples,
			   count->tally.weight);
		comma = ",";
	}
	json_close(json, ']');
}

static int write_flamegraph(const struct view *view, struct out *out, struct err *err)
{
	const struct report *report = view->report;
	const struct diff *diff = view->diff;
	struct json json = { .out = out };
	char title[256];

	(void)err;
	if (diff)
		TEXT_FORMAT(title, "change since %s", view->old_origin);
	else if (report->profiles > 1)
		TEXT_FORMAT(title, "%u profiles", report->profiles);
	else
		TEXT_FORMAT(title, "Profile: %s", report->run.settings);
	out_bytes(out, page, sizeof(page));
	json_open(&json, NULL, '{');
	view_write_json_summary(view, &json);
	json_text(&json, "title", title);
	json_text(&json, "origin", view->origin);
	json_bool(&json, "clock", event_kind(view_event(view)->flags) != EVENT_COUNT);
	if (diff) {
		json_number(&json, "z", diff->critical_z, 3);
		json_number(&json, "step", diff->largest_step, 0);
	}
	write_names(report, &json);
	write_stacks(view, &json);
	json_close(&json, '}');
	out_text(out, "</script>\n");
	return 0;
}

FORMAT(flamegraph, .fields = BY_SYMBOL | BY_THREAD | FIELD_STACK, .by_name = true, .compares = true,
       .write = write_flamegraph);
