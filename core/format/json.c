//kconfig: config FORMAT_JSON
//kconfig:	bool "JSON reports"
//kconfig:	default y
//kconfig:	depends on APPLET_REPORT

#include "core/format/json.h"

#include "core/format/diff.h"
#include "core/format/times.h"
#include "core/report/ending.h"

void view_write_json_summary(const struct view *view, struct json *json)
{
	const struct report *report = view->report;
	const struct report_event *event = view_event(view);

	json_integer(json, "samples", (i64)(event->busy.samples + event->idle_samples));
	json_integer(json, "idle_samples", (i64)event->idle_samples);
	json_integer(json, "lost", (i64)report->run.lost);
	json_integer(json, "throttled", (i64)report->run.throttled);
	json_number(json, "seconds", (double)report->run.duration_ns / SECOND, 3);
	json_text(json, "event", *event->name ? event->name : NULL);
	json_open(json, "other_events", '[');
	vec_each(&report->events, each)
		if (each != event && report_shows(report, each))
			json_text(json, NULL, each->name);
	json_close(json, ']');
	json_integer(json, "profiles", report->profiles);
	findings_write_json(&report->findings, json);
}

static int write_json(const struct view *view, struct out *out, struct err *err)
{
	const struct report *report = view->report;
	struct json json = { .out = out };
	struct cells cells;

	(void)err;
	json_open(&json, NULL, '{');
	view_write_json_summary(view, &json);
	ending_write_json(&report->run, "command", &json);
	if (report->run.own_ns && report->run.duration_ns)
		json_number(&json, "overhead_percent",
			    100 * (double)report->run.own_ns / (double)report->run.duration_ns, 2);
	else
		json_text(&json, "overhead_percent", NULL);
	json_number(&json, "start", seconds_of(report->times.zero_ns), 6);
	if (ENABLED(TIMELINE) && report->times.spans.len)
		times_write_json(report, &json);
	else
		json_text(&json, "timeline", NULL);
	if (ENABLED(FEATURE_DIFF) && view->diff)
		diff_write_json_summary(view, &json);
	json_open(&json, "rows", '[');
	for (u32 i = 0; cells_of_row(&cells, view, i); i++)
		cells_write_json(&cells, &json, NULL);
	json_close(&json, ']');
	json_close(&json, '}');
	return 0;
}

FORMAT(json, .fields = FIELD_STACK, .tabular = true, .compares = true, .write = write_json);
