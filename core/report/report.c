#include "core/report/report.h"

#include "core/base/text.h"
#include "core/report/namesakes.h"

void tally_add(struct tally *sum, const struct tally *part)
{
	sum->samples += part->samples;
	sum->weight += part->weight;
	sum->squares += part->squares;
	if (ENABLED(WAITS))
		sum->waited += part->waited;
}

u32 report_place(struct report *report, struct place_key place, unsigned fields)
{
	if (place.image == NONE || place.symbol == NONE || place.file == NONE)
		return NONE;
	if (!(fields & FIELD_SYMBOL) || (place.symbol && !(fields & FIELD_START)))
		place.start = place.size = 0;
	if (!(fields & FIELD_IMAGE))
		place.image = 0;
	if (!(fields & FIELD_SYMBOL))
		place.symbol = place.mangled = place.twin = 0;
	if (!(fields & FIELD_LINE))
		place.file = place.line = 0;
	if (!(fields & FIELD_ADDRESS))
		place.offset = place.address = 0;
	return table_intern(&report->places, &place);
}

u32 report_task(struct report *report, struct task_key task, unsigned fields)
{
	if (task.program == NONE || task.process == NONE || task.thread == NONE)
		return NONE;
	if (report->by_name)
		task.pid = task.tid = FOLDED_ID;
	if (!(fields & FIELD_PROGRAM))
		task.program = 0;
	if (!(fields & FIELD_PROCESS))
		task.process = task.pid = 0;
	if (!(fields & FIELD_THREAD))
		task.thread = task.tid = 0;
	if (!(fields & FIELD_CPU))
		task.cpu = 0;
	if (!(fields & FIELD_STATE))
		task.state = 0;
	return table_intern(&report->tasks, &task);
}

u32 report_copy_text(struct report *report, u32 text, bool demangle)
{
	id_list *copies = &report->copies;

	if (text >= copies->len && !vec_splice(copies, NONE, 0, text + 1 - copies->len))
		return NONE;
	if (!copies->at[text]) {
		u32 shown = demangle && text && !report->keep_mangled
				    ? symbolizer_demangle(report->symbolizer, text, false)
				    : text;

		copies->at[text] = strings_intern(&report->strings,
						  symbolizer_text(report->symbolizer, shown)) +
				   1;
	}
	return copies->at[text] - 1;
}

const char *report_text(const struct report *report, u32 string)
{
	return strings_get(&report->strings, string);
}

static const struct report_image_key *image_of(const struct report *report, u32 place)
{
	return &report->images.at[report->places.at[place].key.image].key;
}

const char *report_image_path(const struct report *report, u32 place)
{
	return report_text(report, image_of(report, place)->path);
}

bool report_is_cut(const struct report *report, u32 place)
{
	return image_of(report, place)->kind == IMAGE_CUT;
}

const char *report_label(const struct report *report, u32 place)
{
	static char label[MAX_NAME_BYTES];
	const struct place_key *key = &report->places.at[place].key;
	const char *image = path_base(report_image_path(report, place));
	u32 longer = ENABLED(FEATURE_NAMESAKES) ? namesake_label(report, key) : 0;

	if (longer)
		return report_text(report, longer);
	if (key->twin && key->twin != ANY_TWIN)
		TEXT_FORMAT(label, "%.4000s #%u", report_text(report, key->symbol), key->twin + 1);
	else if (key->symbol)
		return report_text(report, key->symbol);
	else if (key->size)
		TEXT_FORMAT(label, "%.100s+0x%llx", image, key->start);
	else
		TEXT_FORMAT(label, *image == '[' ? "%s" : "[%.120s]", image);
	return label;
}

bool report_is_called(const struct report *report, u32 place, const char *name)
{
	struct symbolizer *symbolizer = report->symbolizer;
	const struct place_key *key = &report->places.at[place].key;

	if (!strcmp(report_label(report, place), name))
		return true;
	return key->mangled &&
	       (name_is_among(name, report_text(report, key->symbol)) ||
		name_is_among(name, symbolizer_text(symbolizer, key->mangled)) ||
		(strchr(name, '(') &&
		 name_is_among(name, symbolizer_text(symbolizer,
						     symbolizer_demangle(symbolizer, key->mangled,
									 true)))));
}

enum code_kind report_code_kind(const struct report *report, u32 place)
{
	const struct report_image *image = &report->images.at[report->places.at[place].key.image];

	if (image->key.kind == IMAGE_CUT)
		return CODE_IS_CUT;
	if (image->key.kind == IMAGE_KERNEL)
		return CODE_OF_KERNEL;
	return image->is_program ? CODE_OF_PROGRAM : CODE_OF_LIBRARY;
}

u32 report_path(const struct report *report, u32 node, u32 places[MAX_PATH_DEPTH])
{
	u32 depth = 0;

	for (; node != NONE && depth < MAX_PATH_DEPTH; node = report->nodes.at[node].key.caller)
		places[depth++] = report->nodes.at[node].key.place;
	return depth;
}

bool report_shows(const struct report *report, const struct report_event *event)
{
	return event->side == report->side &&
	       !(event->flags & (EVENT_IS_TIMING | EVENT_IS_SET_ASIDE));
}

/* Of two events that cover the same time but for their start-up, the first was asked for first. */
static bool covers_more(const struct report_event *event, const struct report_event *best)
{
	bool empty = !(event->busy.samples + event->idle_samples + event->unselected.samples);
	bool best_empty = !(best->busy.samples + best->idle_samples + best->unselected.samples);

	return empty != best_empty ? best_empty
				   : event->covered_ns > best->covered_ns + best->covered_ns / 64;
}

bool event_is_called(const struct report_event *event, const char *name)
{
	char bare[sizeof(event->name)], moded[sizeof(event->name) + 2];

	TEXT_COPY(bare, event->name);
	if (text_ends_with(bare, ":u") || text_ends_with(bare, ":k"))
		bare[strlen(bare) - 2] = 0;
	TEXT_FORMAT(moded, "%s:%c", bare, event->flags & EVENT_NO_USER ? 'k' : 'u');
	return names_equal(name, event->name) || names_equal(name, bare) ||
	       (event->flags & (EVENT_NO_USER | EVENT_NO_KERNEL) && names_equal(name, moded));
}

u32 report_event(struct report *report, const char *name, struct err *err)
{
	const struct report_event *best = NULL;
	char names[256] = "";

	vec_each(&report->events, each) {
		if (!report_shows(report, each))
			continue;
		if (!name && report->fields & (FIELD_BLAME | FIELD_WAKER) &&
		    event_has_waits(each->flags))
			return (u32)(each - report->events.at);
		TEXT_APPEND(names, " %s", each->name);
		if (name && !event_is_called(each, name))
			continue;
		if (name && !strcmp(each->name, name)) /* as it was offered */
			return (u32)(each - report->events.at);
		if (!best || covers_more(each, best))
			best = each;
	}
	if (best)
		return (u32)(best - report->events.at);
	if (name) {
		err_usage(err, "'%s' was not recorded; give -e one of:%s", name, names);
		return NONE;
	}
	/* A profile that was cut short may not even name its event. */
	if (!vec_push(&report->events)) {
		err_memory(err);
		return NONE;
	}
	report->events.at[report->events.len - 1].side = report->side;
	return report->events.len - 1;
}

u32 report_clock(const struct report *report, u32 event)
{
	const struct report_event *shown = &report->events.at[event];
	u32 clock = NONE;

	if (shown->flags & EVENT_CPU_TIME)
		return event;
	for (u32 id = 0; id < report->events.len; id++) {
		const struct report_event *each = &report->events.at[id];

		if (each->side == shown->side &&
		    (event_kind(each->flags) == EVENT_CPU_TIME || each->flags & EVENT_IS_TIMING) &&
		    (clock == NONE || each->flags & EVENT_IS_TIMING))
			clock = id;
	}
	return clock;
}

void report_free(struct report *report)
{
	if (ENABLED(TIMELINE))
		times_release(&report->times);
	findings_free(&report->findings);
	if (ENABLED(FEATURE_CALL_GRAPH))
		vec_each(&report->events, event)
			vec_free(&event->callers);
	vec_free(&report->events);
	vec_free(&report->cpus);
	vec_free(&report->copies);
	strings_free(&report->strings);
	table_free(&report->images);
	table_free(&report->places);
	table_free(&report->twins);
	table_free(&report->labels);
	table_free(&report->tasks);
	table_free(&report->nodes);
	table_free(&report->counts);
}
