//build: FEATURE_REPORT_SPAN

#include "core/report/window.h"

#include "core/base/calendar.h"
#include "core/sys/clock.h"

#define YEAR_2000 (946684800 * SECOND)
#define CLOCK_SLACK_NS (60 * SECOND)

struct adding {
	struct window *window;
	struct catalog *catalog;
	struct report *report;
	u64 now_ns;
	u64 extra_ns;   /* taken though not asked for */
	u64 untimed_ns; /* asked for though not taken */
};

static bool is_chosen(const struct adding *adding, const struct catalog_entry *entry)
{
	const struct window *window = adding->window;
	const struct catalog_entry *newest =
		&adding->catalog->entries.at[adding->catalog->entries.len - 1];

	/* After a boot that has forgotten the date, "the last hour" would take in all before it. */
	if (window->is_dated && window->is_session && entry->boot != newest->boot &&
	    window->asked.from_ns && window->asked.from_ns <= adding->now_ns &&
	    entry->start_ns > adding->now_ns + CLOCK_SLACK_NS)
		return false;
	return (entry_end_ns(entry) > window->asked.from_ns || !window->asked.from_ns) &&
	       entry->start_ns < window->asked.to_ns;
}

static void doubt_date(struct adding *adding, const struct catalog_entry *entry, const char *fate)
{
	char date[CALENDAR_BYTES];

	if (!finding_of(&adding->report->findings, FINDING_CLOCK_UNSET))
		finding_add(&adding->report->findings, FINDING_CLOCK_UNSET, SEVERITY_WARNING,
			    "Read the files of that boot with -i, and give times such as +10 or "
			    "end-10.",
			    "%s %s is dated %s, and the clock may not have been set in its boot.",
			    fate, entry->path, calendar_format(date, entry->start_ns));
}

/* A session's file was written before the next boot's, whatever their dates say. */
static void check_dates(struct adding *adding)
{
	const struct window *window = adding->window;
	const struct catalog *catalog = adding->catalog;
	u64 next_boot_ns = UINT64_MAX, next_dated_ns = UINT64_MAX;

	for (u32 i = catalog->entries.len; i--;) {
		const struct catalog_entry *entry = &catalog->entries.at[i];
		bool is_unset = entry->start_ns < YEAR_2000;

		if (window->is_session && i + 1 < catalog->entries.len &&
		    entry->boot != entry[1].boot) {
			next_boot_ns = entry[1].start_ns;
			if (next_boot_ns >= YEAR_2000)
				next_dated_ns = next_boot_ns;
		}
		if (!is_chosen(adding, entry)) {
			if (is_unset && window->asked.from_ns >= YEAR_2000 &&
			    window->asked.from_ns < next_dated_ns)
				doubt_date(adding, entry, "Left out, perhaps wrongly:");
			else if (entry_end_ns(entry) > window->asked.from_ns &&
				 entry->start_ns < window->asked.to_ns)
				doubt_date(adding, entry + 1, "Earlier files were left out, as");
		} else if (is_unset && entry->start_ns > next_boot_ns) {
			doubt_date(adding, entry, "Taken, perhaps wrongly:");
		}
	}
}

/* Notes the files that overlap the window, and whether their process ids can be compared. */
static void survey(struct adding *adding)
{
	struct window *window = adding->window;
	const struct catalog_entry *first = NULL, *run_start = NULL;
	struct report *report = adding->report;
	bool is_one_run = true;

	window->zero_ns = UINT64_MAX;
	vec_each(&adding->catalog->entries, entry) {
		if (!run_start || !entries_share_a_run(run_start, entry))
			run_start = entry;
		if (!window->is_session)
			window->zero_ns = MIN(window->zero_ns, entry->start_ns);
		if (!is_chosen(adding, entry))
			continue;
		window->zero_ns = MIN(window->zero_ns, MIN(run_start->start_ns, entry->start_ns));
		first = first ? first : entry;
		is_one_run &=
			entry == first || (window->is_session && entries_share_a_run(first, entry));
		window->files++;
	}
	report->merging |= window->files > 1;
	report->by_name |= !is_one_run && !report->times.wants_moments;
	report->is_one_run = is_one_run;
}

static void note_times(struct window *window, const struct profile *profile)
{
	u64 from = profile->run.start_ns + profile->timeline.from_ns;

	window->timed.from_ns = window->timed.to_ns ? MIN(window->timed.from_ns, from) : from;
	window->timed.to_ns =
		MAX(window->timed.to_ns, profile->run.start_ns + profile->timeline.to_ns);
}

/* Returns 1 if something is left of the profile, 0 if nothing is, or -1. */
static int cut(struct adding *adding, struct profile *profile, struct err *err)
{
	const struct time_span *asked = &adding->window->asked;
	const struct timeline *timeline = &profile->timeline;
	u64 start = profile->run.start_ns, length = profile_run_length_ns(&profile->run);
	struct time_span span = { asked->from_ns - MIN(asked->from_ns, start),
				  MIN(asked->to_ns - start, length) };
	u64 wanted = span.to_ns - MIN(span.from_ns, span.to_ns);

	adding->window->has_samples |= profile->samples != 0;
	if (timeline_is_kept(timeline))
		note_times(adding->window, profile);
	if (ENABLED(TIMELINE) && adding->report->times.wants_moments) {
		span.from_ns = MAX(span.from_ns, timeline->from_ns);
		span.to_ns = MIN(span.to_ns, timeline->to_ns);
		adding->untimed_ns += wanted - (span.to_ns - MIN(span.from_ns, span.to_ns));
		if (span.from_ns >= span.to_ns)
			return 0;
	} else if (wanted == length || !timeline_is_kept(timeline)) {
		adding->extra_ns += length - wanted;
		/* Whole files that are chosen by date read alike, be they one or several. */
		adding->report->by_name |= adding->window->is_dated && adding->window->files == 1 &&
					   !timeline_is_kept(timeline);
		return 1;
	}
	if (ENABLED(TIMELINE) && !profile_select_span(profile, &span))
		return err_memory(err);
	adding->extra_ns += span.to_ns - span.from_ns - MIN(wanted, span.to_ns - span.from_ns);
	adding->window->was_cut |= span.to_ns - span.from_ns < length;
	return 1;
}

static int add_entry(struct adding *adding, struct catalog_entry *entry, struct err *err)
{
	struct profile profile = { 0 };
	int rc = catalog_read(adding->catalog, entry, &profile, err);

	if (!rc)
		rc = cut(adding, &profile, err);
	else if (adding->window->is_session && err->code == -ENOENT)
		rc = 0; /* the collector has just dropped its oldest file */
	if (rc > 0)
		rc = report_add(adding->report, &profile, entry->path, err);
	profile_free(&profile);
	return rc;
}

static void tell_limits(const struct adding *adding)
{
	struct report *report = adding->report;

	if (adding->extra_ns)
		finding_add(
			&report->findings, FINDING_SPAN_WIDENED, SEVERITY_NOTE,
			"Record with a larger --timeline, or a shorter --rotate.",
			"%.3f s more than was asked for had to be taken, as the samples there have "
			"no times.",
			(double)adding->extra_ns / SECOND);
	if (adding->untimed_ns)
		finding_add(&report->findings, FINDING_TIMES_MISSING, SEVERITY_NOTE,
			    "Record with a larger --timeline. Other views cover the whole.",
			    "%.3f s are left out, as the samples there have no times.",
			    (double)adding->untimed_ns / SECOND);
	if (report->times.grain_ns && (report->times.wants_moments || adding->window->was_cut))
		finding_add(&report->findings, FINDING_COARSE_TIMES, SEVERITY_NOTE,
			    "Trust no detail that is shorter.",
			    "Samples are dated by when they were read, up to %.1f ms late.",
			    (double)report->times.grain_ns / MILLISECOND);
}

int window_add(struct window *window, struct catalog *catalog, struct report *report,
	       struct err *err)
{
	struct adding adding = { window, catalog, report, sys_clock(CLOCK_REALTIME) };

	survey(&adding);
	if (window->is_dated)
		check_dates(&adding);
	vec_each(&catalog->entries, entry)
		if (is_chosen(&adding, entry) && add_entry(&adding, entry, err))
			return -1;
	tell_limits(&adding);
	return 0;
}
