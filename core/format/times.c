//build: TIMELINE

#include "core/format/times.h"

#include "core/base/calendar.h"

void times_write_json(const struct report *report, struct json *json)
{
	struct time_span reach = times_reach(&report->times);

	json_open(json, "timeline", '{');
	json_number(json, "from", seconds_of(reach.from_ns), 6);
	json_number(json, "to", seconds_of(reach.to_ns), 6);
	json_close(json, '}');
	json_open(json, "marks", '[');
	vec_each(&report->times.marks, mark) {
		json_open(json, NULL, '{');
		json_number(json, "start", seconds_of(mark->time_ns), 6);
		json_text(json, "text", report_text(report, mark->text));
		json_close(json, '}');
	}
	json_close(json, ']');
}

void times_write_zero(const struct report *report, struct out *out)
{
	char date[CALENDAR_BYTES];

	out_printf(out, "\nStarts are in seconds from %s.%03llu.\n",
		   calendar_format(date, report->times.zero_ns),
		   report->times.zero_ns % SECOND / MILLISECOND);
}

void times_write_mark(const struct report *report, const struct timeline_mark *mark, int width,
		      struct out *out)
{
	out_printf(out, "%*.3f  mark: ", width, seconds_of(mark->time_ns));
	out_name(out, report_text(report, mark->text));
	out_char(out, '\n');
}
