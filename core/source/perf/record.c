#include "core/source/perf/record.h"

#define HEADER_BYTES sizeof(struct perf_event_header)
#define WORD sizeof(u64)
#define FORMAT_LOST (1U << 4)
#define MISC_MMAP_BUILD_ID (1U << 14)
#define OLD_PAGE_BYTES 4096
#define BUILD_ID_BYTES 20

struct header {
	u32 type;
	u16 misc;
};

static struct cursor open_record(const struct perf_layout *layout, const void *record, u32 bytes,
				 struct header *header)
{
	struct cursor cursor = cursor_over(record, bytes, layout->big_endian);

	header->type = cursor_u32(&cursor);
	header->misc = (u16)cursor_uint(&cursor, sizeof(u16));
	cursor_take(&cursor, sizeof(u16));
	return cursor;
}

static u64 optional(struct cursor *cursor, bool present)
{
	return present ? cursor_u64(cursor) : 0;
}

static u32 bits_in(u64 mask)
{
	return (u32)__builtin_popcountll(mask);
}

/* An array of words, put into this CPU's byte order where it lies. */
static const u64 *take_words(struct cursor *cursor, u64 count)
{
	u64 *words =
		(u64 *)(uintptr_t)cursor_take(cursor, MIN(count, PERF_MAX_RECORD_BYTES) * WORD);

	if (ENABLED(APPLET_IMPORT) && words && cursor->big_endian != HOST_IS_BIG_ENDIAN)
		for (u32 i = 0; i < count; i++)
			words[i] = __builtin_bswap64(words[i]);
	return words;
}

static void skip_counter_values(struct cursor *cursor, u64 format)
{
	u64 values = format & PERF_FORMAT_GROUP ? cursor_u64(cursor) : 1;
	u32 times =
		bits_in(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));

	take_words(cursor, times + MIN(values, PERF_MAX_RECORD_BYTES) *
					   (1 + bits_in(format & (PERF_FORMAT_ID | FORMAT_LOST))));
}

static void take_raw_and_branches(const struct perf_layout *layout, struct cursor *cursor,
				  struct cursor *raw)
{
	if (layout->sample_type & PERF_SAMPLE_RAW) {
		/* With its length, the data fills whole words. */
		u64 bytes = cursor_u32(cursor);

		*raw = cursor_over(cursor->at, (size_t)MIN(bytes, cursor_left(cursor)),
				   cursor->big_endian);
		cursor_take(cursor, (bytes + sizeof(u32) + WORD - 1) / WORD * WORD - sizeof(u32));
	}
	if (layout->sample_type & PERF_SAMPLE_BRANCH_STACK) {
		u64 branches = cursor_u64(cursor);

		take_words(cursor,
			   MIN(branches, PERF_MAX_RECORD_BYTES) * 3 + layout->branch_hw_index);
	}
}

static void take_user_state(const struct perf_layout *layout, struct cursor *cursor,
			    struct sample *sample)
{
	u64 abi = optional(cursor, layout->sample_type & PERF_SAMPLE_REGS_USER), room;

	if (abi) {
		sample->registers = take_words(cursor, bits_in(layout->register_mask));
		sample->register_mask = layout->register_mask;
		sample->is_32_bit = abi == PERF_SAMPLE_REGS_ABI_32;
	}
	room = optional(cursor, layout->sample_type & PERF_SAMPLE_STACK_USER);
	if (room) {
		u64 filled;

		sample->stack = cursor_take(cursor, room);
		filled = cursor_u64(cursor);
		sample->stack_bytes = (u32)MIN(filled, room);
		sample->stack_is_partial = filled >= room;
	}
}

static void take_head(u64 type, struct cursor *cursor, struct perf_sample *parsed)
{
	struct sample *sample = &parsed->sample;

	parsed->id = optional(cursor, ENABLED(APPLET_IMPORT) && type & PERF_SAMPLE_IDENTIFIER);
	sample->ip = optional(cursor, type & PERF_SAMPLE_IP);
	if (type & PERF_SAMPLE_TID) {
		sample->pid = (i32)cursor_u32(cursor);
		sample->tid = (i32)cursor_u32(cursor);
	}
	parsed->time = optional(cursor, type & PERF_SAMPLE_TIME);
	optional(cursor, ENABLED(APPLET_IMPORT) && type & PERF_SAMPLE_ADDR);
	if (type & PERF_SAMPLE_ID)
		parsed->id = cursor_u64(cursor);
	parsed->stream_id = optional(cursor, type & PERF_SAMPLE_STREAM_ID);
	if (type & PERF_SAMPLE_CPU) {
		sample->cpu = cursor_u32(cursor);
		cursor_u32(cursor);
	}
	sample->weight = optional(cursor, type & PERF_SAMPLE_PERIOD);
}

/* How our own samples nearly always begin. */
struct usual_head {
	struct perf_event_header header;
	u64 ip;
	i32 pid, tid;
	u64 time, id, stream_id, period;
};

#define USUAL_FIELDS                                                                               \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |                    \
	 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_PERIOD)
#define HEAD_FIELDS (USUAL_FIELDS | PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU)

bool perf_parse_sample(const struct perf_layout *layout, void *record, u32 bytes,
		       struct perf_sample *parsed)
{
	struct sample *sample = &parsed->sample;
	u64 type = layout->sample_type;
	struct usual_head usual;
	struct header header;
	struct cursor cursor;
	u32 mode;

	if (ENABLED(FAST_SAMPLE_PATH)) { /* cleared as one block, it would take x86 a slow loop */
		memset(sample, 0, offsetof(struct sample, chain));
		memset(&sample->chain, 0, sizeof(*sample) - offsetof(struct sample, chain));
		sample->pid = sample->tid = -1;
		sample->cpu = NONE;
		parsed->raw = (struct cursor){ 0 };
	} else {
		*parsed = (struct perf_sample){ .sample = { .pid = -1, .tid = -1, .cpu = NONE } };
	}
	if (ENABLED(FAST_SAMPLE_PATH) && (type & HEAD_FIELDS) == USUAL_FIELDS &&
	    bytes >= sizeof(usual) && layout->big_endian == HOST_IS_BIG_ENDIAN) {
		__builtin_memcpy(&usual, record, sizeof(usual));
		cursor = cursor_over((u8 *)record + sizeof(usual), bytes - sizeof(usual),
				     HOST_IS_BIG_ENDIAN);
		header.misc = usual.header.misc;
		sample->ip = usual.ip;
		sample->pid = usual.pid;
		sample->tid = usual.tid;
		sample->weight = usual.period;
		parsed->time = usual.time;
		parsed->id = usual.id;
		parsed->stream_id = usual.stream_id;
	} else {
		cursor = open_record(layout, record, bytes, &header);
		take_head(type, &cursor, parsed);
	}
	mode = header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	parsed->in_guest = mode > PERF_RECORD_MISC_HYPERVISOR;
	sample->in_kernel = mode == PERF_RECORD_MISC_KERNEL;
	if (ENABLED(FAST_SAMPLE_PATH) && !(type & ~(u64)HEAD_FIELDS))
		return !cursor.failed;
	if (ENABLED(APPLET_IMPORT) && (type & PERF_SAMPLE_READ))
		skip_counter_values(&cursor, layout->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		u64 length = cursor_u64(&cursor);

		sample->chain = take_words(&cursor, length);
		sample->chain_length = (u32)length;
	}
	if (ENABLED(APPLET_IMPORT) + ENABLED(WAITS) > 0)
		take_raw_and_branches(layout, &cursor, &parsed->raw);
	take_user_state(layout, &cursor, sample);
	return !cursor.failed;
}

u32 perf_time_offset(const struct perf_layout *layout, u32 type, u32 bytes)
{
	const u64 before = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID;
	const u64 last = PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
			 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
	size_t offset;

	if (!(layout->sample_type & PERF_SAMPLE_TIME))
		return 0;
	if (type == PERF_RECORD_SAMPLE)
		offset = HEADER_BYTES + WORD * bits_in(layout->sample_type & before);
	else if (layout->sample_id_all)
		offset = bytes - WORD * bits_in(layout->sample_type & last);
	else
		return 0;
	return offset < bytes && offset + WORD <= bytes ? (u32)offset : 0;
}

u64 perf_record_time(const struct perf_layout *layout, const void *record, u32 bytes)
{
	struct cursor cursor = cursor_over(record, bytes, layout->big_endian);
	u32 offset = perf_time_offset(layout, cursor_u32(&cursor), bytes);

	cursor = cursor_over((const u8 *)record + offset, WORD, layout->big_endian);
	return optional(&cursor, offset);
}

static void apply_mapping(struct sink *sink, const struct header *header, struct cursor *cursor)
{
	struct mapping_record mapping = { .pid = (i32)cursor_u32(cursor) };

	cursor_u32(cursor);
	mapping.start = cursor_u64(cursor);
	mapping.length = cursor_u64(cursor);
	mapping.file_offset = cursor_u64(cursor);
	/* Linux 2.6.32 counts pages. Tools that describe JIT code give odd offsets too, in MMAP2. */
	if (header->type == PERF_RECORD_MMAP && mapping.pid > 0 &&
	    mapping.file_offset % OLD_PAGE_BYTES)
		mapping.file_offset *= OLD_PAGE_BYTES;
	if (header->type == PERF_RECORD_MMAP2) {
		if (header->misc & MISC_MMAP_BUILD_ID) {
			u32 bytes = (u32)cursor_uint(cursor, 1);

			cursor_take(cursor, 3);
			mapping.build_id = cursor_take(cursor, BUILD_ID_BYTES);
			mapping.build_id_bytes = MIN(bytes, BUILD_ID_BYTES);
		} else {
			mapping.device = (u64)cursor_u32(cursor) << 32;
			mapping.device |= cursor_u32(cursor);
			mapping.inode = cursor_u64(cursor);
			cursor_u64(cursor); /* the inode's generation */
		}
		cursor_u64(cursor); /* protection and flags */
	}
	mapping.path = cursor_text(cursor);
	if (!cursor->failed && !(header->misc & PERF_RECORD_MISC_MMAP_DATA))
		tasks_map(sink_tasks(sink), &mapping);
}

static void apply_name(struct sink *sink, const struct header *header, struct cursor *cursor)
{
	i32 pid = (i32)cursor_u32(cursor), tid = (i32)cursor_u32(cursor);
	const char *name = cursor_text(cursor);

	if (!cursor->failed)
		tasks_rename(sink_tasks(sink), pid, tid, name,
			     header->misc & PERF_RECORD_MISC_COMM_EXEC);
}

static void apply_fork_or_exit(struct sink *sink, u32 type, struct cursor *cursor)
{
	i32 pid = (i32)cursor_u32(cursor), parent_pid = (i32)cursor_u32(cursor);
	i32 tid = (i32)cursor_u32(cursor), parent_tid = (i32)cursor_u32(cursor);

	if (cursor->failed)
		return;
	if (type == PERF_RECORD_FORK)
		tasks_fork(sink_tasks(sink), pid, tid, parent_pid, parent_tid);
	else
		tasks_exit(sink_tasks(sink), pid, tid);
}

bool perf_apply_record(struct sink *sink, const struct perf_layout *layout, const void *record,
		       u32 bytes, u32 cpu)
{
	struct header header;
	struct cursor cursor = open_record(layout, record, bytes, &header);

	switch (header.type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		apply_mapping(sink, &header, &cursor);
		break;
	case PERF_RECORD_COMM:
		apply_name(sink, &header, &cursor);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		apply_fork_or_exit(sink, header.type, &cursor);
		break;
#ifdef CONFIG_APPLET_IMPORT /* the live source has its own way with these */
	case PERF_RECORD_LOST:
		cursor_u64(&cursor); /* the event's id */
		sink_lost(sink, cpu, cursor_u64(&cursor));
		tasks_distrust(sink_tasks(sink)); /* a mapping may be among them */
		break;
	case PERF_RECORD_THROTTLE:
		sink_throttled(sink);
		break;
#endif
	case PERF_RECORD_LOST_SAMPLES:
		sink_lost(sink, cpu, cursor_u64(&cursor));
		break;
	default:
		break;
	}
	return !cursor.failed;
}
