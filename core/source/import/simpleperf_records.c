//build: APPLET_IMPORT

/* Where simpleperf's records differ from the kernel's. */

#include "core/base/parse.h"
#include "core/base/text.h"
#include "core/source/import/private.h"
#include "core/sys/clock.h"

#define PROT_JIT_SYMBOLS 0x4000 /* the mapping stands for one method that ART has compiled */
#define MAPPING_START_AT (RECORD_HEADER_BYTES + 2 * sizeof(u32))
#define MAPPING_OFFSET_AT (MAPPING_START_AT + 2 * sizeof(u64))

/* Lines of NAME,TYPE,CONFIG. */
static void name_events(struct perf_data *data, const char *lines)
{
	for (size_t length; *lines; lines += length + !!lines[length]) {
		const char *at = lines + strcspn(lines, ",\n");
		size_t name_bytes = (size_t)(at - lines);
		u64 type, config;

		length = strcspn(lines, "\n");
		if (*at++ != ',' || !scan_u64(&at, 10, &type) || *at++ != ',' ||
		    !scan_u64(&at, 10, &config))
			continue;
		vec_each(&data->events, event)
			if (event->type == type && event->config == config &&
			    !event->has_generic_name)
				text_copy(event->name, MIN(name_bytes + 1, sizeof(event->name)),
					  lines);
	}
}

void data_take_simpleperf_facts(struct perf_data *data, struct cursor *cursor)
{
	while (cursor_left(cursor) && !cursor->failed) {
		const char *key = cursor_text(cursor), *value = cursor_text(cursor);
		u64 seconds;

		if (!strcmp(key, "event_type_info"))
			name_events(data, value);
		else if (!strcmp(key, "timestamp") && parse_u64(value, &seconds) &&
			 seconds <= UINT32_MAX)
			data->stated_end_ns = seconds * SECOND;
	}
}

int data_take_simpleperf_mapping(struct perf_data *data, u8 *record, u32 bytes)
{
	struct cursor cursor = cursor_over(record, bytes, data->big_endian);
	u32 type = cursor_u32(&cursor), protection = 0, path, known = data->mapped.len, row;
	struct mapped_file *file;
	u64 offset;

	cursor_take(&cursor, MAPPING_OFFSET_AT - sizeof(u32));
	offset = cursor_u64(&cursor);
	if (type == PERF_RECORD_MMAP2) {
		cursor_take(&cursor, 3 * sizeof(u64));
		protection = cursor_u32(&cursor);
		cursor_u32(&cursor);
	}
	path = profile_string(data->profile, cursor_text(&cursor));
	if (cursor.failed)
		return 0;
	row = path == NONE ? NONE : table_intern(&data->mapped, &path);
	if (row == NONE)
		return err_memory(data->err);
	file = &data->mapped.at[row];
	file->lowest_offset = row == known ? offset : MIN(file->lowest_offset, offset);
	if (protection & PROT_JIT_SYMBOLS) {
		/* Its symbols are given by address, so that must be the offset of its frames. */
		file->is_generated = true;
		memcpy(record + MAPPING_OFFSET_AT, record + MAPPING_START_AT, sizeof(u64));
	}
	return 0;
}

/*
 * simpleperf has unwound the stack, or taken the kernel's chain, and moved each return address back
 * into its call. The unwinder moves those of the kernel itself, as it knows which follow no call.
 */
void data_read_simpleperf_chain(const struct perf_data *data, struct sample *sample, u64 *chain)
{
	const char *isa = data->profile->run.isa;
	u64 moved_by = text_after(isa, "arm") || text_after(isa, "aarch64") ? 2 : 1;
	bool is_leaf = true;

	sample->chain_is_final = !sample->stack_bytes;
	for (u32 i = 0; sample->in_kernel && i < sample->chain_length; i++) {
		if (chain[i] == (u64)PERF_CONTEXT_USER)
			break;
		if (chain[i] >= (u64)PERF_CONTEXT_MAX || !chain[i])
			continue;
		chain[i] += is_leaf ? 0 : moved_by;
		is_leaf = false;
	}
}
