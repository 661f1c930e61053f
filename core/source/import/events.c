//build: APPLET_IMPORT

/* The events of a recording, and which of them a record belongs to. */

#include "core/base/text.h"
#include "core/event/generic.h"
#include "core/source/import/private.h"
#include "core/sys/clock.h"

#define FIRST_ATTRIBUTE_BYTES 64
#define MAX_DATA_EVENTS 4096
#define DUMMY_EVENT 9 /* PERF_COUNT_SW_DUMMY: it carries only mappings and forks */
#define BRANCH_HW_INDEX (1U << 17)

/* Bit fields of perf_event_attr. */
enum { EXCLUDE_USER = 4, EXCLUDE_KERNEL = 5, FREQUENCY = 10, SAMPLE_ID_ALL = 18, SWITCHES = 26 };

/* A big-endian compiler fills each byte from its highest bit. */
static bool flag(const struct perf_data *data, const u8 *flags, unsigned bit)
{
	return flags[bit / 8] >> (data->big_endian ? 7 - bit % 8 : bit % 8) & 1;
}

static void identify(struct data_event *event, u32 type, u64 config)
{
	/* On mixed cores the upper half says which PMU counts it. */
	bool may_name_pmu = type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE;
	struct event known;

	event->type = type;
	event->config = config;
	event->is_dummy = type == PERF_TYPE_SOFTWARE && config == DUMMY_EVENT;
	for (u32 i = 0; generic_event(i, &known); i++)
		if (known.type == type && known.config == (may_name_pmu ? (u32)config : config)) {
			TEXT_COPY(event->name, known.name);
			event->has_generic_name = true;
			event->flags = known.is_clock ? EVENT_CPU_TIME : EVENT_COUNT;
			return;
		}
	if (type == PERF_TYPE_RAW)
		TEXT_FORMAT(event->name, "r%llx", config);
	else
		TEXT_FORMAT(event->name, "type-%u-config-%llx", type, config);
}

int data_add_event(struct perf_data *data, struct cursor *cursor, u64 attribute_bytes)
{
	const u8 *bytes = cursor_take(cursor, attribute_bytes), *flags;
	struct data_event *event;
	struct cursor attr;
	u32 type;

	if (!bytes || attribute_bytes < FIRST_ATTRIBUTE_BYTES ||
	    data->events.len == MAX_DATA_EVENTS)
		return data_refuse(data, "has a damaged list of events", "record it again");
	event = vec_push(&data->events);
	if (!event)
		return err_memory(data->err);
	/* Fields that its perf did not know read as 0. */
	attr = cursor_over(bytes, (size_t)attribute_bytes, data->big_endian);
	type = cursor_u32(&attr);
	cursor_u32(&attr);
	identify(event, type, cursor_u64(&attr));
	event->id = NONE;
	event->period = cursor_u64(&attr);
	event->layout.big_endian = data->big_endian;
	event->layout.sample_type = cursor_u64(&attr);
	event->layout.read_format = cursor_u64(&attr);
	flags = cursor_take(&attr, sizeof(u64));
	cursor_take(&attr, 3 * sizeof(u64));
	event->layout.branch_hw_index = cursor_u64(&attr) & BRANCH_HW_INDEX;
	event->layout.register_mask = cursor_u64(&attr);
	event->layout.sample_id_all = flag(data, flags, SAMPLE_ID_ALL);
	event->flags |= (flag(data, flags, EXCLUDE_USER) ? EVENT_NO_USER : 0) |
			(flag(data, flags, EXCLUDE_KERNEL) ? EVENT_NO_KERNEL : 0);
	data->has_switches |=
		ENABLED(WAITS) && event->layout.sample_id_all && flag(data, flags, SWITCHES);
	if (flag(data, flags, FREQUENCY))
		event->period = event_kind(event->flags) == EVENT_CPU_TIME
					? SECOND / MAX(event->period, 1)
					: 0;
	return 0;
}

int data_add_id(struct perf_data *data, u64 id, u64 event)
{
	u32 row;

	if (event >= data->events.len)
		return 0;
	row = table_intern(&data->ids, &id);
	if (row == NONE)
		return err_memory(data->err);
	data->ids.at[row].event = (u32)event;
	return 0;
}

/* perf spells a name as it was typed, with modifiers such as :ppu after it. */
static void take_name(struct data_event *event, const u8 *text, u32 bytes)
{
	char *colon;

	if (event->has_generic_name || !bytes || !*text)
		return;
	TEXT_FORMAT(event->name, "%.*s", (int)MIN(bytes, sizeof(event->name)), text);
	colon = strrchr(event->name, ':');
	if (colon && !colon[1 + strspn(colon + 1, "ukhpPGHSDIWe")])
		*colon = 0;
}

void data_name_events(struct perf_data *data, struct cursor *cursor)
{
	u32 count = cursor_u32(cursor), attribute_bytes = cursor_u32(cursor);

	for (u32 i = 0; i < MIN(count, data->events.len); i++) {
		u32 ids, bytes;
		const u8 *name;

		cursor_take(cursor, attribute_bytes);
		ids = cursor_u32(cursor);
		bytes = cursor_u32(cursor);
		name = cursor_take(cursor, bytes);
		if (cursor->failed)
			return;
		take_name(&data->events.at[i], name, bytes);
		cursor_take(cursor, (u64)ids * sizeof(u64));
	}
}

bool data_gives_wait_stacks(const struct perf_data *data, const struct data_event *event)
{
	return data->has_switches && event->period == 1 &&
	       (!strcmp(event->name, "sched:sched_switch") ||
		!strcmp(event->name, "context-switches"));
}

int data_enter_events(struct perf_data *data)
{
	vec_each(&data->events, event) {
		if (event->is_dummy || event->id != NONE || data_gives_wait_stacks(data, event))
			continue;
		event->id = profile_event(data->profile, event->name, event->flags, event->period);
		if (event->id == NONE && data->profile->events.len == MAX_EVENTS)
			return data_refuse(data, "has more than " TEXT_OF(MAX_EVENTS) " events",
					   "record fewer at a time");
		if (event->id == NONE)
			return err_memory(data->err);
	}
	return 0;
}

/* perf keeps the id at one place in the records of all events. Returns its offset, or 0. */
static size_t id_offset(const struct perf_layout *layout, bool is_sample, u32 bytes)
{
	const u64 before = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
	const u64 after = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
	u64 type = layout->sample_type;
	size_t skipped = 0;

	if (!(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)) ||
	    !(is_sample || layout->sample_id_all))
		return 0;
	if (!(type & PERF_SAMPLE_IDENTIFIER))
		skipped = sizeof(u64) *
			  (size_t)__builtin_popcountll(type & (is_sample ? before : after));
	if (RECORD_HEADER_BYTES + skipped + sizeof(u64) > bytes)
		return 0;
	return is_sample ? RECORD_HEADER_BYTES + skipped : bytes - skipped - sizeof(u64);
}

struct data_event *data_event_of(struct perf_data *data, const u8 *record, u32 bytes)
{
	struct cursor cursor = cursor_over(record, bytes, data->big_endian);
	bool is_sample = cursor_u32(&cursor) == PERF_RECORD_SAMPLE;
	size_t offset;
	u32 row;
	u64 id;

	if (data->events.len < 2)
		return data->events.at;
	offset = id_offset(&data->events.at[0].layout, is_sample, bytes);
	cursor = cursor_over(record + offset, sizeof(id), data->big_endian);
	id = offset ? cursor_u64(&cursor) : 0;
	row = table_find(&data->ids, &id);
	if (row != NONE)
		return &data->events.at[data->ids.at[row].event];
	return is_sample && id ? NULL : data->events.at;
}
