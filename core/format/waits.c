//build: WAITS
#include "core/format/waits.h"

#include "core/base/text.h"
#include "core/format/names.h"
#include "core/format/text.h"
#include "core/format/times.h"

#define SITES_SHOWN 3
#define IDLE_SITES_SHOWN 5
#define FRAMES_SHOWN 4
#define LEAST_SHOWN_PERCENT 2
#define LABEL_WIDTH 9

/* The innermost calls of some waits, as text. */
struct site {
	struct site_key {
		u32 calls, state;
	} key;
	u64 weight;
};

struct sites {
	struct strings texts;
	TABLE(struct site) rows;
};

static u32 image_of(const struct report *report, u32 node)
{
	return report->places.at[report->nodes.at[node].key.place].key.image;
}

/*
 * A library's own helpers say less than the function that was called. Where room runs short, so
 * do its public ones: the line must reach the code that chose to wait.
 */
static bool is_helper(const struct report *report, u32 node, bool is_room_short)
{
	const struct node_key *key = &report->nodes.at[node].key;
	const char *name = report_text(report, report->places.at[key->place].key.symbol);

	return key->caller != NONE && image_of(report, key->caller) == image_of(report, node) &&
	       (!*name || *name == '_' || is_room_short);
}

static void describe_calls(const struct report *report, u32 node, char *text, size_t size)
{
	char plain[MAX_NAME_BYTES];
	u32 library = NONE;

	*text = 0;
	for (u32 shown = 0; node != NONE && shown < FRAMES_SHOWN;
	     node = report->nodes.at[node].key.caller) {
		u32 place = report->nodes.at[node].key.place;
		const char *label = report_label(report, place);

		if (library == NONE && report_code_kind(report, place) == CODE_OF_LIBRARY)
			library = image_of(report, node);
		if (is_helper(report, node,
			      shown >= FRAMES_SHOWN / 2 && image_of(report, node) == library))
			continue;
		text_append(text, size, "%s%s", shown++ ? " < " : "",
			    text_without_templates(plain, sizeof(plain), label));
		if (!strcmp(label, "main"))
			break;
	}
}

static int by_weight(const void *first, const void *second)
{
	const struct site *a = first, *b = second;

	return a->weight != b->weight ? COMPARE(b->weight, a->weight)
				      : COMPARE(a->key.calls, b->key.calls);
}

/* For lack of memory some may be missing. The table below the summary is whole all the same. */
static void find_sites(struct sites *sites, const struct report *report, u32 event, bool of_causes)
{
	char text[512];

	vec_each(&report->counts, count) {
		struct site_key key = { 0, of_causes
						   ? 0
						   : report->tasks.at[count->key.task].key.state };
		u32 id;

		if (count->key.event != event || !count->tally.waited)
			continue;
		describe_calls(report, of_causes ? count->key.cause - 1 : count->key.node, text,
			       sizeof(text));
		key.calls = strings_intern(&sites->texts, text);
		id = key.calls == NONE ? NONE : table_intern(&sites->rows, &key);
		if (id != NONE)
			sites->rows.at[id].weight += count->tally.waited;
	}
	vec_sort(&sites->rows, by_weight);
}

/* The outer calls give way first. */
static void write_calls(struct out *out, const char *calls, u32 used)
{
	char text[512], *last = text;

	TEXT_COPY(text, calls);
	while (last && name_width(text) > text_room(used)) {
		last = NULL;
		for (char *at = strstr(text, " < "); at && (at = strstr(at + 1, " < "));)
			last = at;
		if (last)
			*last = 0;
	}
	out_name_fitted(out, text, text_room(used));
	out_char(out, '\n');
}

static void write_sites(const struct report *report, u32 event, const char *label, bool of_causes,
			struct out *out)
{
	bool is_aside = report->events.at[event].flags & EVENT_IS_SET_ASIDE;
	double whole = (double)report->events.at[event].busy.weight;
	struct sites sites = { 0 };

	find_sites(&sites, report, event, of_causes);
	for (u32 i = 0; i < MIN(sites.rows.len, is_aside ? IDLE_SITES_SHOWN : SITES_SHOWN); i++) {
		const struct site *site = &sites.rows.at[i];
		double percent = 100 * (double)site->weight / whole;
		char lead[48];

		if (percent < LEAST_SHOWN_PERCENT && !is_aside)
			break;
		TEXT_FORMAT(lead, "%-*s%3.0f%% %s%s", LABEL_WIDTH, i ? "" : label, percent,
			    of_causes ? "" : thread_state_name(site->key.state),
			    of_causes ? "" : " in ");
		out_text(out, lead);
		write_calls(out, strings_get(&sites.texts, site->key.calls), (u32)strlen(lead));
	}
	strings_free(&sites.texts);
	table_free(&sites.rows);
}

/* Else the causes would only repeat the waits. */
static bool others_are_to_blame(const struct view *view)
{
	u64 weight = 0;

	vec_each(&view->report->counts, count)
		if (count->key.event == view->event && count->key.cause != count->key.node + 1)
			weight += count->tally.waited;
	return 100 * (double)weight >= LEAST_SHOWN_PERCENT * (double)view_event(view)->busy.weight;
}

void waits_write_summary(const struct view *view, struct out *out)
{
	const struct report *report = view->report;
	u64 weights[THREAD_STATES] = { 0 }, whole = view_event(view)->busy.weight;
	char text[160];

	if (!whole)
		return;
	vec_each(&report->counts, count)
		if (count->key.event == view->event)
			weights[report->tasks.at[count->key.task].key.state] += count->tally.weight;
	TEXT_FORMAT(text, "%.2f s of threads", seconds_of(whole));
	for (u32 state = 0, listed = 0; state < THREAD_STATES; state++)
		if (weights[state] >= whole / 200 && weights[state])
			TEXT_APPEND(text, "%s %.0f%% %s", listed++ ? "," : ":",
				    100 * (double)weights[state] / (double)whole,
				    thread_state_name(state));
	text_write_field(out, "Time:", text);
	if (!(report->fields & FIELD_STACK) || report->fields & FIELD_BLAME)
		return;
	write_sites(report, view->event, "Waits:", false, out);
	if (report->knows_wakers && others_are_to_blame(view))
		write_sites(report, view->event, "Causes:", true, out);
}

void waits_write_idle(const struct view *view, struct out *out)
{
	const struct report *report = view->report;

	vec_each(&report->events, event) {
		if (!(event->flags & EVENT_IS_SET_ASIDE) || !event->busy.weight)
			continue;
		out_printf(out,
			   "\nLeft out: %.2f s of threads that only waited; see --by thread, and "
			   "-t.\n",
			   seconds_of(event->busy.weight));
		if (report->fields & FIELD_STACK)
			write_sites(report, (u32)(event - report->events.at), "", false, out);
	}
}

void waits_add_times(struct text_line *line, const struct view *view, const struct tally *tally)
{
	line_add(line, "seconds", "%.3f", seconds_of(tally->weight));
	if (view->by & CODE_FIELDS && view_event(view)->flags & EVENT_CPU_TIME)
		line_add(line, "waiting", tally->weight ? "%.0f%%" : "-",
			 100 * (double)tally->waited / (double)tally->weight);
}
