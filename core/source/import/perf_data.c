//build: APPLET_IMPORT

/* The records of a perf.data file, from its bytes to the sink. */

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/source/import/private.h"
#include "core/source/waits/waits.h"
#include "core/sys/clock.h"
#include "core/sys/file.h"
#include "core/sys/memory.h"

#define MISC_FORK_EXEC (1U << 13)
#define ENOUGH_SAMPLES 100

/* Records that the kernel never writes. */
enum tool_record {
	RECORD_EVENT = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID,
	RECORD_END_OF_ROUND,
	RECORD_TRACE = 71,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED,
	RECORD_COMPRESSED_2 = 83,
	RECORD_OF_SIMPLEPERF = 32768, /* from here on, `misc` is the upper half of the size */
	RECORD_SIMPLEPERF_IDS = 32774,
};

struct header {
	u32 type, misc, bytes;
};

struct input {
	u64 left; /* of the records in the file */
	u32 start, end;
	int error;
	u8 ahead[PERF_MAX_RECORD_BYTES];
	u64 record[PERF_MAX_RECORD_BYTES / sizeof(u64)];
};

static struct header take_header(struct cursor *cursor)
{
	struct header header = { .type = cursor_u32(cursor) };

	header.misc = (u32)cursor_uint(cursor, 2);
	header.bytes = (u32)cursor_uint(cursor, 2);
	if (header.type >= RECORD_OF_SIMPLEPERF)
		header.bytes |= header.misc << 16;
	return header;
}

/* Copies the next bytes, or with a NULL `to` skips them. Returns how many there were. */
static u64 take_bytes(struct perf_data *data, struct input *input, u8 *to, u64 count)
{
	u64 done = 0;

	while (done < count) {
		u32 step = (u32)MIN(count - done, input->end - input->start);
		long got;

		if (to)
			memcpy(to + done, input->ahead + input->start, step);
		input->start += step;
		done += step;
		if (step)
			continue;
		got = sys_read(data->fd, input->ahead,
			       (size_t)MIN(input->left, sizeof(input->ahead)));
		if (got <= 0) {
			input->error = (int)got;
			break;
		}
		input->left -= (u64)got;
		input->start = 0;
		input->end = (u32)got;
	}
	return done;
}

static struct waits *waits_of(const struct perf_data *data)
{
	return ENABLED(WAITS) ? sink_waits(data->sink) : NULL;
}

static int follow_waits(struct perf_data *data)
{
	struct wait_means means = { .switches = true, .clock_is_whole = true };

	vec_each(&data->events, event)
		means.stacks |= data_gives_wait_stacks(data, event);
	if (data_enter_events(data) || sink_record_waits(data->sink, true, data->err))
		return -1;
	if (waits_of(data)) {
		waits_use(waits_of(data), means);
		waits_explain(waits_of(data), &data->profile->findings);
	}
	return 0;
}

static void note_time(struct perf_data *data, u64 time)
{
	if (time && !data->first_ns)
		data->first_ns = data->segment->anchor.zero_ns = time;
	data->last_ns = MAX(data->last_ns, time);
}

static int open_sink(struct perf_data *data)
{
	enum unwind_mode unwind = UNWIND_NONE;

	if (data->sink)
		return 0;
	vec_each(&data->events, event)
		if (event->layout.sample_type & PERF_SAMPLE_CALLCHAIN)
			unwind = UNWIND_AUTO;
	data->sink = sink_new(data->segment, unwind, true, data->err);
	if (!data->sink)
		return -1;
	data_lend_code(data);
	return data->has_switches ? follow_waits(data) : 0;
}

static int take_sample(struct perf_data *data, struct data_event *event, u8 *record, u32 bytes)
{
	struct perf_sample parsed;
	struct sample *sample = &parsed.sample;

	if (event->id == NONE && data_enter_events(data))
		return -1;
	if (event->is_dummy)
		return 0;
	if (!perf_parse_sample(&event->layout, record, bytes, &parsed)) {
		data->unreadable++;
		return 0;
	}
	/* Until Linux 3.8 a clock that follows a frequency gives 1 as its period. */
	if (sample->weight <= 1)
		sample->weight = MAX(event->period, 1);
	if (data->is_simpleperf && sample->chain)
		data_read_simpleperf_chain(data, sample,
					   (u64 *)record + (sample->chain - (u64 *)record));
	if (parsed.in_guest)
		sample->ip = 0;
	if (sample->in_kernel && !data_is_kernel_address(data, sample->ip))
		sample->ip = 0;
	if (sample->cpu != NONE && !profile_cpu(data->profile, sample->cpu))
		sample->cpu = NONE;
	note_time(data, parsed.time);
	sample->time_ns = parsed.time;
	if (waits_of(data) && data_gives_wait_stacks(data, event)) {
		waits_take_stack(waits_of(data), sample, &(struct departure){ STATE_RUNNING });
		return 0;
	}
	sample->event = event->id;
	event->samples++;
	event->weight += sample->weight;
	data->profile->run.system_wide |= !sample->pid;
	sink_sample(data->sink, sample);
	return data->segment->dropped ? err_memory(data->err) : 0;
}

/* perf tells of a process that was there already as if it had just been forked. */
static bool is_made_up_fork(const struct header *header, struct cursor cursor,
			    const struct data_event *event, u64 time)
{
	u32 pid = cursor_u32(&cursor);

	cursor_u32(&cursor);
	return header->type == PERF_RECORD_FORK && pid == cursor_u32(&cursor) &&
	       (header->misc & MISC_FORK_EXEC || (!time && event->layout.sample_id_all &&
						  event->layout.sample_type & PERF_SAMPLE_TIME));
}

static int deliver(void *user, u8 *record, u32 bytes, u64 time)
{
	struct perf_data *data = user;
	struct data_event *event = data_event_of(data, record, bytes);
	struct cursor cursor = cursor_over(record, bytes, data->big_endian);
	struct header header = take_header(&cursor);
	u32 mode = header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	bool is_mapping = header.type == PERF_RECORD_MMAP || header.type == PERF_RECORD_MMAP2;
	u64 lost = data->profile->run.lost;

	if (open_sink(data))
		return -1;
	tasks_set_time(sink_tasks(data->sink), time);
	if (time >= data->swept_ns + SECOND) {
		data->swept_ns = time;
		tasks_sweep(sink_tasks(data->sink));
	}
	if (header.type == PERF_RECORD_SAMPLE)
		return take_sample(data, event, record, bytes);
	if (is_mapping && mode == PERF_RECORD_MISC_KERNEL)
		return data_take_kernel_mapping(data, record, bytes);
	if (is_mapping && data->is_simpleperf && data_take_simpleperf_mapping(data, record, bytes))
		return -1;
	/* Since 6.1 perf ends with a total, which repeats what the rings have reported. */
	if (header.type == PERF_RECORD_LOST_SAMPLES && !time && event->layout.sample_id_all)
		data->lost_in_all += cursor_u64(&cursor);
	else if (mode <= PERF_RECORD_MISC_HYPERVISOR &&
		 !is_made_up_fork(&header, cursor, event, time))
		data->unreadable +=
			!perf_apply_record(data->sink, &event->layout, record, bytes, NONE);
	if (header.type == PERF_RECORD_SWITCH || header.type == PERF_RECORD_SWITCH_CPU_WIDE)
		note_time(data, time);
	if (waits_of(data) && data->first_ns) {
		perf_apply_to_waits(waits_of(data), &event->layout, record, bytes, NONE, time);
		waits_tend(waits_of(data), time);
	}
	if (header.type == PERF_RECORD_LOST)
		data->lost_in_rings += data->profile->run.lost - lost;
	return 0;
}

static int ordered(struct perf_data *data, int rc)
{
	return rc == -ENOMEM ? err_memory(data->err) : rc;
}

static int take_kernel_record(struct perf_data *data, u8 *record, u32 bytes)
{
	const struct data_event *event = data_event_of(data, record, bytes);
	u64 time = 0;

	if (!event) {
		data->unreadable++;
		return 0;
	}
	/* Where mappings have no times, the order of the file is the best that there is. */
	if (event->layout.sample_id_all)
		time = perf_record_time(&event->layout, record, bytes);
	if (!time || time == ~0ULL)
		return deliver(data, record, bytes, 0);
	return ordered(data, order_add(&data->order, record, bytes, time));
}

static int take_event(struct perf_data *data, struct cursor *cursor)
{
	struct cursor size = *cursor;

	cursor_u32(&size);
	if (ordered(data, order_finish(&data->order)) || /* a new event changes how ids are read */
	    data_add_event(data, cursor, cursor_u32(&size)))
		return -1;
	while (cursor_left(cursor) >= sizeof(u64))
		if (data_add_id(data, cursor_u64(cursor), data->events.len - 1))
			return -1;
	return 0;
}

static int take_simpleperf_ids(struct perf_data *data, struct cursor *cursor)
{
	for (u64 count = cursor_u64(cursor); count && cursor_left(cursor) >= 2 * sizeof(u64);
	     count--) {
		u64 event = cursor_u64(cursor);

		if (data_add_id(data, cursor_u64(cursor), event))
			return -1;
	}
	return 0;
}

/* Sets *trailing to the size of what follows the record without being part of it. */
static int take_record(struct perf_data *data, u8 *record, u32 bytes, u64 *trailing)
{
	struct cursor whole = cursor_over(record, bytes, data->big_endian), cursor = whole;
	struct header header = take_header(&cursor);

	switch (header.type) {
	case RECORD_EVENT:
		return take_event(data, &cursor);
	case RECORD_TRACING_DATA:
		/* An old simpleperf has the data within the record. */
		*trailing = cursor_u32(&cursor);
		if (*trailing <= cursor_left(&cursor) && cursor_left(&cursor) > sizeof(u32))
			*trailing = 0;
		return 0;
	case RECORD_TRACE:
		*trailing = cursor_u64(&cursor);
		data->has_trace = true;
		return 0;
	case RECORD_BUILD_ID:
		return data_take_build_id(data, &whole);
	case RECORD_END_OF_ROUND:
		return ordered(data, order_end_round(&data->order));
	case RECORD_FEATURE:
		return data_take_feature(data, cursor_u64(&cursor), &cursor);
	case RECORD_COMPRESSED:
	case RECORD_COMPRESSED_2:
		return data_refuse_compression(data);
	case RECORD_SIMPLEPERF_IDS:
		return take_simpleperf_ids(data, &cursor);
	default:
		return header.type < RECORD_EVENT ? take_kernel_record(data, record, bytes) : 0;
	}
}

static int read_records(struct perf_data *data, struct input *input)
{
	u8 *record = (u8 *)input->record;

	for (;;) {
		u64 got = take_bytes(data, input, record, RECORD_HEADER_BYTES), trailing = 0;
		struct cursor cursor = cursor_over(record, (size_t)got, data->big_endian);
		struct header header = take_header(&cursor);
		u32 kept = (u32)MIN(header.bytes, sizeof(input->record));
		u32 body = kept - RECORD_HEADER_BYTES;

		if (!got) {
			data->cut_short |= !data->is_stream && !data->unfinished && input->left;
			return 0;
		}
		if (cursor.failed || kept < RECORD_HEADER_BYTES ||
		    take_bytes(data, input, record + RECORD_HEADER_BYTES, body) < body)
			break;
		if (take_record(data, record, kept, &trailing))
			return -1;
		trailing += header.bytes - kept;
		if (take_bytes(data, input, NULL, trailing) < trailing)
			break;
	}
	data->cut_short = true;
	return 0;
}

static void judge(struct perf_data *data)
{
	struct findings *findings = &data->profile->findings;
	u64 samples = data->profile->samples;

	if (data->unfinished)
		finding_set(findings, FINDING_UNCLEAN_STOP, SEVERITY_WARNING,
			    "End perf with Ctrl-C or SIGTERM, and let it finish writing.",
			    "The recording is unfinished: its header gives no size. Every complete "
			    "record was read, but binaries have no build ids to check them by.");
	else if (data->cut_short)
		finding_add(findings, FINDING_FILE_DAMAGED, SEVERITY_WARNING,
			    "Copy the recording again, and check for a full disk.",
			    "The recording is cut short or damaged. The records before that were "
			    "read.");
	if (data->unreadable)
		finding_add(findings, FINDING_FILE_DAMAGED,
			    data->unreadable > samples ? SEVERITY_ERROR : SEVERITY_WARNING,
			    "Copy or record it again.", "%llu records could not be read.",
			    data->unreadable);
	if (data->order.late)
		finding_set(findings, FINDING_MEMORY_LIMIT, SEVERITY_WARNING,
			    "Record with smaller buffers (perf record -m), or fewer CPUs.",
			    "%llu records came too late to be put in order, so some samples may be "
			    "charged to the wrong code.",
			    data->order.late);
	if (samples < ENOUGH_SAMPLES && !data->has_switches)
		finding_set(findings, FINDING_FEW_SAMPLES, SEVERITY_WARNING,
			    "Record for longer, or raise the rate with -F.",
			    "Too few to trust any share: %llu sample%s.", samples, plural(samples));
	sink_lost(data->sink, NONE,
		  data->lost_in_all - MIN(data->lost_in_all, data->lost_in_rings));
	sink_judge(data->sink);
	data_advise_on_cut_stacks(data);
}

static void describe_run(struct perf_data *data)
{
	struct profile *profile = data->profile;
	u64 duration = data->last_ns - data->first_ns, end = data_end_ns(data);

	TEXT_COPY(profile->run.source, "import");
	profile->run.duration_ns = duration;
	profile->run.start_ns = data->wall_ahead_ns ? data->first_ns + data->wall_ahead_ns
						    : end - MIN(duration, end);
	vec_each(&data->events, event)
		if (event->samples) {
			profile->events.at[event->id].covered_ns = duration;
			profile->events.at[event->id].period = event->weight / event->samples;
		}
	vec_each(&profile->cpus, cpu)
		cpu->covered_ns = duration;
}

static int import(struct perf_data *data, struct input *input)
{
	if (data_read_header(data))
		return -1;
	if (data->unfinished)
		data_find_origin(data, input->ahead, sizeof(input->ahead));
	input->left = data->records.bytes;
	if (read_records(data, input))
		return -1;
	if (input->error)
		return err_sys(data->err, input->error, "read %s", data->name);
	if (ordered(data, order_finish(&data->order)) || open_sink(data) || data_enter_events(data))
		return -1;
	if (data->has_trace && !data->profile->samples)
		return data_refuse(data, "holds a hardware trace, and no samples",
				   "make them with: perf inject --itrace --strip");
	if (!data->profile->events.len)
		return data_refuse(data, "describes no event that can be sampled",
				   "copy or record it again");
	if (waits_of(data)) {
		waits_flush(waits_of(data), data->last_ns);
		data->profile->events.at[waits_event(waits_of(data))].covered_ns =
			data->last_ns - data->first_ns;
	}
	describe_run(data);
	if (data_save_names(data))
		return -1;
	judge(data);
	return 0;
}

int perf_data_import(struct segment *segment, int fd, const char *name, const word_list *symfs,
		     struct err *err)
{
	struct perf_data data = {
		.segment = segment, .profile = &segment->profile, .name = name, .err = err, .fd = fd
	};
	struct input *input = sys_alloc(sizeof(*input));
	int rc = -1;

	data.order = (struct order){ .deliver = deliver, .user = &data };
	data.symbolizer = symbolizer_new(symfs, err);
	if (data.symbolizer)
		rc = input ? import(&data, input) : err_memory(err);
	symbolizer_free(data.symbolizer);
	sys_free(input);
	order_free(&data.order);
	sink_free(data.sink);
	vec_free(&data.events);
	vec_free(&data.kernel);
	table_free(&data.ids);
	table_free(&data.mapped);
	table_free(&data.build_ids);
	return rc;
}
