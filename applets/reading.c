#include "applets/reading.h"

#include <limits.h>

#include "applets/applet.h"
#include "core/base/calendar.h"
#include "core/base/headroom.h"
#include "core/base/text.h"
#include "core/report/namesakes.h"
#include "core/session/session.h"
#include "core/sys/clock.h"

#define FEW_SAMPLES 100

#define ROW(kind, letter, name, field, value, help)                                                \
	OPTION(kind, letter, name, struct reading, field, value, help)
#define FILTER_ROW(kind, letter, name, field, value, help)                                         \
	OPTION_IF(FEATURE_REPORT_FILTERS, kind, letter, name, struct reading, field, value, help)

const struct option reading_options[] = {
	ROW(LIST, 'i', "input", inputs, "FILE", "profile to read, or -; several are merged"),
	ROW(TEXT, 'e', "event", event, "EVENT", "which recorded event to show"),
	FILTER_ROW(LIST, 'p', "process", filter.processes, "LIST",
		   "only these process names or pids"),
	FILTER_ROW(LIST, 't', "thread", filter.threads, "LIST", "only these thread names or tids"),
	FILTER_ROW(LIST, 0, "image", filter.images, "LIST", "only samples taken in these files"),
	FILTER_ROW(TEXT, 'C', "cpu", filter.cpus, "CPUS", "only these CPUs"),
	OPTION_SECOND_NAME(LIST, 0, "pid", struct reading, filter.processes, "LIST"),
	OPTION_SECOND_NAME(LIST, 0, "tid", struct reading, filter.threads, "LIST"),
	OPTION_SECOND_NAME(LIST, 'd', "dsos", struct reading, filter.images, "LIST"),
	ROW(LIST, 0, "symfs", symfs, "DIR", "look for binaries and debug files here first"),
	OPTION_IF(FEATURE_DEMANGLE, FLAG, 0, "no-demangle", struct reading, keep_mangled, "",
		  "show names as the linker spells them"),
	ROW(TEXT, 0, "session-dir", session_dir, "DIR", "read this session's profile"),
	OPTIONS_END,
};

static void describe_age(struct reading *reading, u64 end_ns)
{
	static const struct {
		u8 per_next;
		char name[7];
	} units[] = { { 60, "s" }, { 60, "min" }, { 24, "hours" }, { 0, "days" } };
	u64 now = sys_clock(CLOCK_REALTIME), age = (now - MIN(now, end_ns)) / SECOND;
	char date[CALENDAR_BYTES];
	u32 i = 0;

	for (; units[i].per_next && age >= 2U * units[i].per_next; i++)
		age /= units[i].per_next;
	if (ENABLED(FORMAT_FLAMEGRAPH) + ENABLED(FORMAT_SVG) && reading->wants_date && end_ns)
		TEXT_APPEND(reading->origin, ", of %s", calendar_format(date, end_ns));
	else if (!end_ns || end_ns > now + 60 * SECOND)
		TEXT_APPEND(reading->origin, ", of unknown age");
	else
		TEXT_APPEND(reading->origin, ", %llu %s old", age, units[i].name);
}

static int add_files(struct reading *reading, const char *found, struct report *report,
		     struct err *err)
{
	if (ENABLED(FEATURE_REPORT_SPAN))
		return span_load(reading, found, report, err);
	report->merging |= reading->inputs.len > 1;
	report->by_name |= report->merging;
	if (!reading->inputs.len && (!found || report_add_file(report, found, err)))
		return -1;
	vec_each(&reading->inputs, path)
		if (report_add_file(report, *path, err))
			return -1;
	report->times.zero_ns = report->run.start_ns;
	return 0;
}

static int load_files(struct reading *reading, struct report *report, struct err *err)
{
	char found[PATH_MAX], newer[PATH_MAX] = "";
	const char *path = reading->inputs.len ? reading->inputs.at[0] : found;

	report->end_ns = 0;
	if (!reading->inputs.len && session_find_profile(reading->session_dir, found, newer, err))
		path = NULL;
	*reading->origin = 0;
	if (add_files(reading, path, report, err))
		return -1;
	if (ENABLED(FEATURE_REPORT_MERGE) && !*reading->origin && reading->inputs.len > 1)
		TEXT_FORMAT(reading->origin, "%u files, the newest", report->profiles);
	else if (!*reading->origin && path)
		TEXT_FORMAT(reading->origin, "%.256s", strcmp(path, "-") ? path : "standard input");
	describe_age(reading, report->end_ns);
	if (ENABLED(FEATURE_SESSION_HINTS) && *newer)
		TEXT_APPEND(reading->origin, "; a newer one is %.256s", newer);
	return 0;
}

/* The collector judged each run as a whole; what is shown of it is judged here. */
static void judge_amount(const struct reading *reading, struct report *report,
			 const struct report_event *event)
{
	struct findings *findings = &report->findings;
	u64 samples = event->busy.samples + event->idle_samples;

	if (ENABLED(FEATURE_REPORT_FILTERS) && !samples && event->unselected.samples)
		finding_set(
			findings, FINDING_FEW_SAMPLES, SEVERITY_WARNING,
			"Leave the filters out, and use --by thread or --by image to see names.",
			"Nothing passes the filters, which leave out %llu sample%s.",
			event->unselected.samples, plural(event->unselected.samples));
	else if (ENABLED(TIMELINE) && reading->span.was_cut && !samples)
		finding_set(findings, FINDING_FEW_SAMPLES, SEVERITY_WARNING,
			    "Widen the span; --by time shows when there were some.",
			    "No sample was taken in that span.");
	else if (!reading->span.was_cut && samples + event->unselected.samples < FEW_SAMPLES &&
		 !finding_of(findings, FINDING_FEW_SAMPLES))
		finding_set(findings, FINDING_FEW_SAMPLES, SEVERITY_WARNING,
			    "Record for longer, or raise -F. If it still runs, 'opbox dump' first.",
			    "The profile has %llu sample%s.", samples, plural(samples));
}

static int check_choices(struct reading *reading, struct report *report, struct err *err)
{
	if (reading->inputs.len > 1 && !ENABLED(FEATURE_REPORT_MERGE))
		return err_lacks(err, "merging", "FEATURE_REPORT_MERGE");
	if ((reading->span.since || reading->span.until) && !ENABLED(FEATURE_REPORT_SPAN))
		return err_lacks(err, "timeline", "TIMELINE");
	if (report->select || !report_filter_is_set(&reading->filter))
		return 0;
	return ENABLED(FEATURE_REPORT_FILTERS)
		       ? report_use_filter(report, &reading->filter, err)
		       : err_lacks(err, "filters", "FEATURE_REPORT_FILTERS");
}

u32 reading_load(struct reading *reading, struct report *report, struct err *err)
{
	u32 event;

	headroom_keep();
	report->keep_mangled |= reading->keep_mangled;
	if (check_choices(reading, report, err))
		return NONE;
	if (ENABLED(APPLET_ARCHIVE) && !report->symbolizer &&
	    reading_open_archives(&reading->inputs, &reading->symfs, err))
		return NONE;
	if (!report->symbolizer)
		report->symbolizer = symbolizer_new(&reading->symfs, err);
	if (!report->symbolizer || load_files(reading, report, err))
		return NONE;
	if (ENABLED(FEATURE_NAMESAKES) && !namesakes_label(report)) {
		err_memory(err);
		return NONE;
	}
	event = report_event(report, reading->event, err);
	if (event != NONE)
		judge_amount(reading, report, &report->events.at[event]);
	return event;
}

static void append_option(char *text, size_t size, const char *option, const char *value)
{
	if (value)
		text_append(text, size, "%s%s %s", *text ? " " : "", option, value);
}

const char *reading_selection(const struct reading *reading, char *text, size_t size)
{
	*text = 0;
	vec_each(&reading->filter.processes, name)
		append_option(text, size, "-p", *name);
	vec_each(&reading->filter.threads, name)
		append_option(text, size, "-t", *name);
	vec_each(&reading->filter.images, name)
		append_option(text, size, "--image", *name);
	append_option(text, size, "-C", reading->filter.cpus);
	append_option(text, size, "--since", reading->span.since);
	append_option(text, size, "--until", reading->span.until);
	return text;
}

void reading_tell(const struct reading *reading, struct report *report)
{
	applet_say("Profile: %s", reading->origin);
	applet_show_findings(&report->findings);
}

void reading_close(struct report *report)
{
	if (!ENABLED(FEATURE_CLEAN_UP))
		return;
	symbolizer_free(report->symbolizer);
	report_free(report);
}
