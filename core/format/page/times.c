//kconfig: config PAGE_TIMELINE
//kconfig:	def_bool FORMAT_FLAMEGRAPH && TIMELINE

#include "core/format/times.h"

#include "core/format/page/page.h"
#include "core/report/bursts.h"
#include "core/sys/memory.h"

static u64 common_weight(const struct report_times *times)
{
	u64 unit = 0;

	vec_each(&times->moments, moment)
		for (u64 other = moment->weight; other;) {
			u64 rest = unit % other;

			unit = other;
			other = rest;
		}
	return MAX(unit, 1);
}

/* `ids` has the place of each count in the page's list plus 1, or 0. */
static void write_moments(const struct report_times *times, const u32 *ids, struct json *json)
{
	u64 unit = common_weight(times), last_us = 0;
	const char *comma = "";
	u32 skipped = 0;

	json_integer(json, "weight_unit", (i64)unit);
	json_open(json, "moments", '[');
	vec_each(&times->moments, moment) {
		if (!ids[moment->count])
			continue;
		out_printf(json->out, "%s%lld,%u,%llu", comma,
			   (i64)(moment->time_ns / MICROSECOND - last_us), ids[moment->count] - 1,
			   moment->weight / unit);
		last_us = moment->time_ns / MICROSECOND;
		comma = ",";
	}
	json_close(json, ']');
	json_open(json, "unusual_moments", '[');
	comma = "";
	vec_each(&times->moments, moment) {
		if (ids[moment->count] && (moment->samples != 1 || moment->length_us)) {
			out_printf(json->out, "%s%u,%u,%u", comma, skipped, moment->samples,
				   moment->length_us);
			comma = ",";
			skipped = 0;
		}
		skipped += ids[moment->count] != 0;
	}
	json_close(json, ']');
}

static void write_bursts(const struct episodes *bursts, struct json *json)
{
	json_open(json, "bursts", '[');
	vec_each(&bursts->list, burst) {
		json_open(json, NULL, '{');
		json_integer(json, "frame", burst->place);
		json_number(json, "start", seconds_of(burst->from_ns), 6);
		json_number(json, "seconds", seconds_of(burst->to_ns - burst->from_ns), 6);
		json_close(json, '}');
	}
	json_close(json, ']');
}

int page_write_times(const struct view *view, struct json *json, struct err *err)
{
	const struct report *report = view->report;
	u32 *ids = sys_alloc(report->counts.len * sizeof(*ids)), listed = 0;
	struct episodes bursts = { 0 };
	int rc = ids ? bursts_find(&bursts, report, view->event, err) : err_memory(err);

	for (u32 id = 0; !rc && id < report->counts.len; id++)
		if (report->counts.at[id].key.event == view->event)
			ids[id] = ++listed;
	if (!rc) {
		times_write_json(report, json);
		write_moments(&report->times, ids, json);
		write_bursts(&bursts, json);
	}
	vec_free(&bursts.list);
	sys_free(ids);
	return rc;
}
