//build: FEATURE_ROTATE

#include "applets/span.h"

#include "core/base/calendar.h"
#include "core/base/text.h"
#include "core/session/series.h"
#include "core/sys/clock.h"

struct window {
	u64 since, until;
	u64 first, last; /* of all the profiles that were offered */
};

static int refuse_time(const char *option, const char *text, struct err *err)
{
	return err_usage(
		err, "--%s cannot be '%s'; give 03:00, 2026-03-01 03:00, or a time ago such as 2h",
		option, text);
}

static int parse_span(const struct span *span, struct window *window, struct err *err)
{
	u64 now = sys_clock(CLOCK_REALTIME);

	*window = (struct window){ .until = UINT64_MAX, .first = UINT64_MAX };
	if (span->since && !calendar_parse(span->since, now, 0, &window->since))
		return refuse_time("since", span->since, err);
	if (span->until && !calendar_parse(span->until, now, window->since, &window->until))
		return refuse_time("until", span->until, err);
	if (window->until < window->since)
		return err_usage(err, "--until is before --since; swap them");
	return 0;
}

static int add_if_within(struct window *window, const char *path, struct report *report,
			 struct err *err)
{
	struct profile summary = { 0 };
	int rc = store_read_summary(&summary, AT_FDCWD, path, err);
	u64 start = summary.run.start_ns;
	u64 end = profile_run_end_ns(&summary.run);

	profile_free(&summary);
	if (rc)
		return -1;
	window->first = MIN(window->first, start);
	window->last = MAX(window->last, end);
	return end > window->since && start < window->until ? report_add_file(report, path, err)
							    : 0;
}

static int add_series(struct window *window, const char *session, struct report *report,
		      struct err *err)
{
	series_paths paths = { 0 };
	int rc = series_list(session, &paths, err);

	for (u32 i = 0; !rc && i < paths.len; i++) {
		/* The collector may have dropped the oldest since they were listed. */
		if (!add_if_within(window, paths.at[i].path, report, err) || err->code == -ENOENT)
			continue;
		/* One ruined file must not hide the other hours. */
		if (err->code || paths.len == 1)
			rc = -1;
		else
			finding_add(&report->findings, FINDING_FILE_DAMAGED, SEVERITY_WARNING,
				    "It may have covered this time. Remove it to end this warning.",
				    "Left out: %s", err->text);
	}
	vec_free(&paths);
	return rc;
}

int span_load(const struct span *span, const word_list *inputs, const char *session_dir,
	      struct report *report, char *origin, size_t size, struct err *err)
{
	char from[CALENDAR_BYTES], to[CALENDAR_BYTES];
	struct window window;

	report->merging = report->by_name = true;
	if (parse_span(span, &window, err) ||
	    (!inputs->len && add_series(&window, session_dir, report, err)))
		return -1;
	vec_each(inputs, path) {
		if (!strcmp(*path, "-"))
			return err_usage(err,
					 "--since and --until choose among files; leave out -i -");
		if (add_if_within(&window, *path, report, err))
			return -1;
	}
	if (window.first > window.last)
		return err_set(err,
			       "the session has no profile; record with 'opbox start --rotate 1h'");
	if (!report->profiles)
		return err_set(err, "no profile covers that time; they reach from %s to %s",
			       calendar_format(from, window.first),
			       calendar_format(to, window.last));
	text_format(origin, size, "%u file%s%s, %s to %s", report->profiles,
		    report->profiles > 1 ? "s" : "", inputs->len ? "" : " of the session",
		    calendar_format(from, report->run.start_ns),
		    calendar_format(to, report->end_ns));
	return 0;
}
