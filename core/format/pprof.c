//kconfig: config FORMAT_PPROF
//kconfig:	bool "pprof, for go tool pprof, Pyroscope and Parca"
//kconfig:	default SET_DEFAULT
//kconfig:	depends on APPLET_REPORT

/* The protocol buffer perftools.profiles.Profile. The enums are its messages' field numbers. */

#include "core/base/cursor.h"
#include "core/base/text.h"
#include "core/format/format.h"
#include "core/format/gzip.h"
#include "core/format/names.h"

enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING,
	PROFILE_TIME = 9,
	PROFILE_DURATION,
	PROFILE_PERIOD_TYPE,
	PROFILE_PERIOD,
	PROFILE_COMMENT,
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT, LABEL_NUMBER };
enum {
	MAPPING_ID = 1,
	MAPPING_LIMIT = 3,
	MAPPING_FILE = 5,
	MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS,
	MAPPING_HAS_FILES,
	MAPPING_HAS_LINES,
	MAPPING_HAS_INLINED,
};
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME, FUNCTION_FILE };

#define WIRE_BYTES 2

struct function {
	struct function_key {
		u32 name, system_name, file;
	} key;
};

/* An address: a function's place, after those that are inlined in it. */
struct location {
	struct location_key {
		u32 innermost, places;
	} key;
	u32 node; /* one that has the innermost place */
};

struct mapping {
	u32 key; /* the report's image */
	u64 limit;
	bool has_functions, has_lines;
};

/* A failure sticks in `failed`, and is checked once at the end. */
struct pprof {
	const struct report *report;
	byte_buffer bytes;
	bool failed;
	struct strings strings;
	TABLE(struct function) functions;
	TABLE(struct mapping) mappings;
	TABLE(struct location) locations;
};

static void put_varint(struct pprof *pprof, u64 value)
{
	pprof->failed |= !buffer_append_uleb(&pprof->bytes, value);
}

static void put_number(struct pprof *pprof, u32 field, u64 value)
{
	if (value) {
		put_varint(pprof, field << 3);
		put_varint(pprof, value);
	}
}

static u32 checked(struct pprof *pprof, u32 id)
{
	pprof->failed |= id == NONE;
	return id;
}

static u32 string_id(struct pprof *pprof, const char *text)
{
	return checked(pprof, strings_intern(&pprof->strings, text));
}

static void put_string(struct pprof *pprof, u32 field, const char *text)
{
	put_number(pprof, field, string_id(pprof, text));
}

/* Starts a field that has a length, and returns where its content starts. */
static u32 begin(struct pprof *pprof, u32 field)
{
	put_varint(pprof, field << 3 | WIRE_BYTES);
	return pprof->bytes.len;
}

static void end(struct pprof *pprof, u32 start)
{
	u32 length = pprof->bytes.len - start, width;
	u8 prefix[5];

	put_varint(pprof, length);
	if (pprof->failed)
		return;
	width = pprof->bytes.len - start - length;
	memcpy(prefix, pprof->bytes.at + start + length, width);
	memmove(pprof->bytes.at + start + width, pprof->bytes.at + start, length);
	memcpy(pprof->bytes.at + start, prefix, width);
}

static void put_type(struct pprof *pprof, u32 field, const char *name, const char *unit)
{
	u32 start = begin(pprof, field);

	put_string(pprof, TYPE_NAME, name);
	put_string(pprof, TYPE_UNIT, unit);
	end(pprof, start);
}

static void put_label(struct pprof *pprof, const char *key, const char *text, i32 number)
{
	u32 start;

	if (!*text && number <= 0)
		return;
	start = begin(pprof, SAMPLE_LABEL);
	put_string(pprof, LABEL_KEY, key);
	put_string(pprof, LABEL_TEXT, text);
	put_number(pprof, LABEL_NUMBER, (u64)number);
	end(pprof, start);
}

/* A caller at the same address holds it inlined, unless the places start anew, as in recursion. */
static bool is_inlined_in(const struct report *report, u32 innermost, u32 caller)
{
	u32 place = report->nodes.at[caller].key.place;
	const struct place_key *inner = &report->places.at[innermost].key;
	const struct place_key *outer = &report->places.at[place].key;

	return ENABLED(FEATURE_LINES) && inner->file && place != innermost &&
	       outer->image == inner->image && outer->offset == inner->offset;
}

/* Returns the node at which the next location starts. */
static u32 put_location_id(struct pprof *pprof, u32 first)
{
	const struct report *report = pprof->report;
	struct location_key key = { report->nodes.at[first].key.place };
	u32 node = first, id;

	do {
		node = report->nodes.at[node].key.caller;
		key.places++;
	} while (node != NONE && is_inlined_in(report, key.innermost, node));
	id = checked(pprof, table_intern(&pprof->locations, &key));
	if (id != NONE)
		pprof->locations.at[id].node = first;
	put_varint(pprof, id + 1);
	return node;
}

static void put_sample(struct pprof *pprof, const struct report_count *count)
{
	const struct report *report = pprof->report;
	const struct task_key *task = &report->tasks.at[count->key.task].key;
	u32 sample = begin(pprof, PROFILE_SAMPLE), list = begin(pprof, SAMPLE_LOCATIONS);

	for (u32 node = count->key.node; node != NONE;)
		node = put_location_id(pprof, node);
	end(pprof, list);
	list = begin(pprof, SAMPLE_VALUES);
	put_varint(pprof, count->tally.samples);
	put_varint(pprof, count->tally.weight);
	end(pprof, list);
	put_label(pprof, "process", report_text(report, task->process), 0);
	put_label(pprof, "thread", report_text(report, task->thread), 0);
	if (event_has_waits(report->events.at[count->key.event].flags))
		put_label(pprof, "state", thread_state_name(task->state), 0);
	put_label(pprof, "pid", "", task->pid);
	put_label(pprof, "tid", "", task->tid);
	end(pprof, sample);
}

static void put_line(struct pprof *pprof, u32 place_id)
{
	const struct report *report = pprof->report;
	const struct place_key *place = &report->places.at[place_id].key;
	u32 start = begin(pprof, LOCATION_LINE);
	struct function_key function;

	function.name = string_id(pprof, report_label(report, place_id));
	function.system_name =
		string_id(pprof, symbolizer_text(report->symbolizer, place->mangled));
	function.file = string_id(pprof, report_text(report, place->file));
	put_number(pprof, LINE_FUNCTION,
		   checked(pprof, table_intern(&pprof->functions, &function)) + 1);
	put_number(pprof, LINE_NUMBER, place->line);
	end(pprof, start);
}

static void put_location(struct pprof *pprof, u32 id)
{
	const struct report *report = pprof->report;
	const struct location *location = &pprof->locations.at[id];
	const struct place_key *place = &report->places.at[location->key.innermost].key;
	u32 mapping = checked(pprof, table_intern(&pprof->mappings, &place->image));
	u32 start = begin(pprof, PROFILE_LOCATION), node = location->node;

	if (pprof->failed)
		return;
	pprof->mappings.at[mapping].limit =
		MAX(pprof->mappings.at[mapping].limit, place->offset + 1);
	pprof->mappings.at[mapping].has_functions |= place->symbol != 0;
	pprof->mappings.at[mapping].has_lines |= place->line != 0;
	put_number(pprof, LOCATION_ID, id + 1);
	put_number(pprof, LOCATION_MAPPING, mapping + 1);
	put_number(pprof, LOCATION_ADDRESS, place->offset);
	for (u32 left = location->key.places; left--; node = report->nodes.at[node].key.caller)
		put_line(pprof, report->nodes.at[node].key.place);
	end(pprof, start);
}

/* A mapping starts at address 0 and offset 0, so that a location's address is its file offset. */
static void put_mapping(struct pprof *pprof, u32 id)
{
	const struct report *report = pprof->report;
	const struct report_image_key *image = &report->images.at[pprof->mappings.at[id].key].key;
	u32 start = begin(pprof, PROFILE_MAPPING);

	put_number(pprof, MAPPING_ID, id + 1);
	put_number(pprof, MAPPING_LIMIT, pprof->mappings.at[id].limit);
	put_string(pprof, MAPPING_FILE, report_text(report, image->path));
	put_string(pprof, MAPPING_BUILD_ID, report_text(report, image->build_id));
	put_number(pprof, MAPPING_HAS_FUNCTIONS, pprof->mappings.at[id].has_functions);
	for (u32 field = MAPPING_HAS_FILES; field <= MAPPING_HAS_INLINED; field++)
		put_number(pprof, field, pprof->mappings.at[id].has_lines);
	end(pprof, start);
}

static void put_function(struct pprof *pprof, u32 id)
{
	const struct function_key *function = &pprof->functions.at[id].key;
	u32 start = begin(pprof, PROFILE_FUNCTION);

	put_number(pprof, FUNCTION_ID, id + 1);
	put_number(pprof, FUNCTION_NAME, function->name);
	put_number(pprof, FUNCTION_SYSTEM_NAME, function->system_name);
	put_number(pprof, FUNCTION_FILE, function->file);
	end(pprof, start);
}

static bool is_program(const struct report *report, u32 image)
{
	struct report_image_key any_build = { report->images.at[image].key.path, IMAGE_FILE };
	u32 id = table_find(&report->images, &any_build);

	return id != NONE && report->images.at[id].is_program;
}

/* pprof takes the first mapping for the main program, so those of programs go first. */
static void put_mappings(struct pprof *pprof)
{
	for (int programs = 1; programs >= 0; programs--)
		for (u32 id = 0; id < pprof->mappings.len; id++)
			if (is_program(pprof->report, pprof->mappings.at[id].key) == programs)
				put_mapping(pprof, id);
}

static void put_summary(struct pprof *pprof, const struct report_event *event)
{
	const struct report *report = pprof->report;
	const char *name = event_kind(event->flags) == EVENT_CPU_TIME ? "cpu" : event->name;
	const char *unit = event_unit(event->flags);
	char comment[sizeof(struct finding)];

	put_type(pprof, PROFILE_SAMPLE_TYPE, "samples", "count");
	put_type(pprof, PROFILE_SAMPLE_TYPE, name, unit);
	put_type(pprof, PROFILE_PERIOD_TYPE, name, unit);
	put_number(pprof, PROFILE_PERIOD, event->period);
	put_number(pprof, PROFILE_TIME, report->run.start_ns);
	put_number(pprof, PROFILE_DURATION, report->run.duration_ns);
	TEXT_FORMAT(comment, "opbox verdict: %s", findings_verdict(&report->findings));
	put_string(pprof, PROFILE_COMMENT, comment);
	vec_each(&report->findings.list, each) {
		TEXT_FORMAT(comment, "%s: %s", each->code, each->message);
		put_string(pprof, PROFILE_COMMENT, comment);
	}
}

static int write_pprof(const struct view *view, struct out *out, struct err *err)
{
	struct pprof pprof = { .report = view->report };

	put_summary(&pprof, view_event(view));
	vec_each(&view->report->counts, count)
		if (count->key.event == view->event)
			put_sample(&pprof, count);
	for (u32 id = 0; id < pprof.locations.len; id++)
		put_location(&pprof, id);
	put_mappings(&pprof);
	for (u32 id = 0; id < pprof.functions.len; id++)
		put_function(&pprof, id);
	for (u32 id = 0; id <= pprof.strings.rows.len; id++) {
		u32 start = begin(&pprof, PROFILE_STRING);

		pprof.failed |= !buffer_append_name(&pprof.bytes, strings_get(&pprof.strings, id));
		end(&pprof, start);
	}
	pprof.failed = pprof.failed || !gzip_write(out, pprof.bytes.at, pprof.bytes.len);
	vec_free(&pprof.bytes);
	strings_free(&pprof.strings);
	table_free(&pprof.functions);
	table_free(&pprof.mappings);
	table_free(&pprof.locations);
	return pprof.failed ? err_memory(err) : 0;
}

FORMAT(pprof, .fields = BY_SYMBOL | FIELD_ADDRESS | BY_THREAD | FIELD_STACK | FIELD_STATE,
       .binary = true, .wants_lines = true, .write = write_pprof);
