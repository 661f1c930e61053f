//kconfig: config FEATURE_REPORT_SPAN
//kconfig:	def_bool TIMELINE || FEATURE_ROTATE

#include <strings.h>

#include "applets/reading.h"
#include "core/base/calendar.h"
#include "core/base/parse.h"
#include "core/base/text.h"
#include "core/report/window.h"
#include "core/sys/clock.h"

#define REACH_BYTES 128

/* +7.25 and end-10s count from the ends of the recording, and need no wall clock. */
static bool is_offset(const char *text)
{
	text = text ? text_skip_space(text) : "";
	return *text == '+' || !strncasecmp(text, "end", strlen("end"));
}

static bool parse_offset(const char *text, struct time_span reach, u64 *moment)
{
	u64 offset = 0;

	if (*text == '+') {
		if (!parse_duration(text + 1, SECOND, &offset))
			return false;
		*moment = reach.from_ns + MIN(offset, UINT64_MAX - reach.from_ns);
		return true;
	}
	text = text_skip_space(text + strlen("end"));
	if (*text && (*text != '-' || !parse_duration(text + 1, SECOND, &offset)))
		return false;
	*moment = reach.to_ns - MIN(offset, reach.to_ns);
	return true;
}

static int parse_time(const char *option, const char *text, struct time_span reach, u64 after,
		      u64 *moment, struct err *err)
{
	if (!text ||
	    (is_offset(text) ? parse_offset(text_skip_space(text), reach, moment)
			     : calendar_parse(text, sys_clock(CLOCK_REALTIME), after, moment)))
		return 0;
	return err_usage(
		err,
		"--%s cannot be '%s'; give 03:00, 2026-03-01 03:00, a time ago such as 2h, "
		"+7.25 from the start, or end-10s",
		option, text);
}

static struct time_span reach_of(const struct catalog *catalog)
{
	struct time_span reach = { UINT64_MAX, 0 };

	vec_each(&catalog->entries, entry) {
		reach.from_ns = MIN(reach.from_ns, entry->start_ns);
		reach.to_ns = MAX(reach.to_ns, entry_end_ns(entry));
	}
	return reach;
}

/* With a `zero_ns` of UINT64_MAX it gives the dates alone. */
static const char *format_span(char text[REACH_BYTES], struct time_span span, u64 zero_ns)
{
	char from[CALENDAR_BYTES], to[CALENDAR_BYTES];

	text_format(text, REACH_BYTES, "%s to %s", calendar_format(from, span.from_ns),
		    calendar_format(to, span.to_ns));
	if (zero_ns <= span.from_ns)
		text_append(text, REACH_BYTES, " (+%.3f to +%.3f)",
			    (double)(span.from_ns - zero_ns) / SECOND,
			    (double)(span.to_ns - zero_ns) / SECOND);
	return text;
}

/* Offsets count within a session's current run, so they say nothing of several runs. */
static const char *format_reach(char text[REACH_BYTES], const struct window *window,
				const struct catalog *catalog)
{
	const struct catalog_entry *first = catalog->entries.at;
	const struct catalog_entry *last = first + catalog->entries.len - 1;
	struct time_span reach = reach_of(catalog);

	return format_span(text, reach,
			   !window->is_session || first == last || entries_share_a_run(first, last)
				   ? reach.from_ns
				   : UINT64_MAX);
}

static int parse_window(const struct span *span, const struct catalog *catalog,
			struct window *window, struct err *err)
{
	struct time_span reach = reach_of(catalog), *asked = &window->asked;
	char text[REACH_BYTES];

	*asked = WHOLE_WINDOW;
	if (parse_time("since", span->since, reach, 0, &asked->from_ns, err) ||
	    parse_time("until", span->until, reach, asked->from_ns, &asked->to_ns, err))
		return -1;
	if (span->since && asked->to_ns <= asked->from_ns)
		return err_usage(
			err,
			"--until is not after --since; swap them. The recording reaches from %s",
			format_reach(text, window, catalog));
	return 0;
}

static int refuse_window(const struct window *window, const struct catalog *catalog,
			 struct err *err)
{
	char text[REACH_BYTES];

	if (!window->files)
		return err_set(err, "no profile covers that time; give one from %s",
			       format_reach(text, window, catalog));
	if (window->timed.to_ns)
		return err_set(err,
			       "samples have their times only from %s; ask within that, or record "
			       "with a larger --timeline",
			       format_span(text, window->timed, window->zero_ns));
	if (!window->has_samples)
		return err_set(err, "the profile has no samples yet; if it is being recorded, "
				    "run opbox dump first");
	return err_set(
		err, "the profile has no times of samples, as it is from an older or a tiny opbox, "
		     "or was recorded with --timeline 0; record it again, or use another view");
}

static void describe(struct reading *reading, const struct window *window, bool has_current,
		     const struct report *report)
{
	struct time_span taken = { report->run.start_ns, report->end_ns };
	bool is_asked = reading->span.since || reading->span.until;
	char text[REACH_BYTES];

	if (!is_asked && (!window->is_session || (window->files == 1 && has_current)))
		return;
	TEXT_FORMAT(reading->origin, "%u file%s%s, %s", report->profiles,
		    report->profiles > 1 ? "s" : "",
		    !window->is_session ? ""
		    : is_asked          ? " of the session"
					: " of the session's current run",
		    format_span(text, taken, window->was_cut ? window->zero_ns : UINT64_MAX));
}

static int load(struct reading *reading, struct catalog *catalog, struct window *window,
		struct report *report, struct err *err)
{
	if (parse_window(&reading->span, catalog, window, err) ||
	    window_add(window, catalog, report, err))
		return -1;
	if (!report->profiles)
		return refuse_window(window, catalog, err);
	report->times.zero_ns = window->zero_ns;
	if (ENABLED(TIMELINE))
		times_finish(&report->times);
	reading->span.was_cut = window->was_cut;
	describe(reading, window, catalog->has_current, report);
	return 0;
}

int span_load(struct reading *reading, const char *current, struct report *report, struct err *err)
{
	const struct span *span = &reading->span;
	bool is_asked = span->since || span->until;
	struct window window = {
		.is_dated = is_asked && !is_offset(span->since) && !is_offset(span->until),
		.is_session = !reading->inputs.len && reading->with_series,
	};
	struct catalog catalog = {
		.with_records = is_asked || report->times.wants_moments ||
				report->times.takes_any || report->extract,
	};
	int rc;

	if (window.is_session)
		rc = catalog_add_session(&catalog, reading->session_dir, current, window.is_dated,
					 &report->findings, err);
	else if (!current)
		rc = -1;
	else
		rc = catalog_add_inputs(
			&catalog,
			reading->inputs.len ? &reading->inputs : &(word_list){ &current, 1 }, err);
	if (!rc)
		rc = load(reading, &catalog, &window, report, err);
	catalog_free(&catalog);
	return rc;
}
