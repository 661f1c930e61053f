#include "core/store/encode.h"

#include "core/base/cursor.h"
#include "core/base/file.h"

#define USUAL_CHUNK_BYTES 8192

void encode_bytes(struct encoder *encoder, const void *bytes, size_t count)
{
	if (!encoder->error && !buffer_append(&encoder->buffer, bytes, count))
		encoder->error = -ENOMEM;
}

int encode_flush(struct encoder *encoder)
{
	u32 count = encoder->buffer.len;

	encoder->buffer.len = 0;
	encoder->written.end.offset += count;
	if (!encoder->error)
		encoder->error = encoder->written.end.offset > encoder->max_bytes
					 ? -EFBIG
					 : file_write_all(encoder->fd, encoder->buffer.at, count);
	return encoder->error;
}

static void put(struct encoder *encoder, u64 number)
{
	if (!encoder->error && !buffer_append_uleb(&encoder->buffer, number))
		encoder->error = -ENOMEM;
}

static void put_text(struct encoder *encoder, const char *text)
{
	encode_bytes(encoder, text, strlen(text) + 1);
}

static void store_u32(u8 *to, u32 value)
{
	for (u32 i = 0; i < 4; i++)
		to[i] = (u8)(value >> 8 * i);
}

static void open_chunk(struct encoder *encoder, u32 kind)
{
	u8 head[CHUNK_HEAD_BYTES] = { (u8)kind };

	encoder->chunk_at = encoder->buffer.len;
	encode_bytes(encoder, head, sizeof(head));
}

static u32 chunk_bytes(const struct encoder *encoder)
{
	return encoder->buffer.len - encoder->chunk_at;
}

static bool chunk_has_room(const struct encoder *encoder)
{
	return !encoder->error && chunk_bytes(encoder) < USUAL_CHUNK_BYTES;
}

/* With `last_crc`, drops a chunk that only repeats the last one of its kind. */
static void close_chunk(struct encoder *encoder, u32 *last_crc)
{
	u32 bytes = chunk_bytes(encoder);
	u8 *chunk, crc[CHUNK_CRC_BYTES];

	if (encoder->error)
		return;
	chunk = encoder->buffer.at + encoder->chunk_at;
	store_u32(chunk, chunk[0] | (bytes - CHUNK_HEAD_BYTES) << 8);
	if (last_crc) {
		u32 before = *last_crc;

		*last_crc = layout_crc(0, chunk, bytes);
		if (*last_crc == before) {
			encoder->buffer.len = encoder->chunk_at;
			return;
		}
	}
	encoder->written.end.crc = layout_crc(encoder->written.end.crc, chunk, bytes);
	store_u32(crc, encoder->written.end.crc);
	encode_bytes(encoder, crc, sizeof(crc));
	if (encoder->buffer.len >= USUAL_CHUNK_BYTES)
		encode_flush(encoder);
}

void encode_chunk(struct encoder *encoder, u32 kind, const u8 *payload, u32 bytes)
{
	open_chunk(encoder, kind);
	encode_bytes(encoder, payload, bytes);
	close_chunk(encoder, NULL);
}

void encode_mark(struct encoder *encoder, enum chunk_kind kind, u32 value)
{
	open_chunk(encoder, kind);
	put(encoder, value);
	close_chunk(encoder, NULL);
}

static void put_info(struct encoder *encoder, const struct profile_run *run)
{
	open_chunk(encoder, CHUNK_INFO);
	for (u32 i = 0; i < ARRAY_LEN(run_texts); i++)
		put_text(encoder, (const char *)run + run_texts[i].at);
	put(encoder, run->start_ns);
	put(encoder, run->cpu_mhz);
	put(encoder, (u32)run->collector_pid);
	put(encoder,
	    (run->has_stacks ? INFO_HAS_STACKS : 0U) | (run->system_wide ? INFO_SYSTEM_WIDE : 0U));
	close_chunk(encoder, &encoder->written.info_crc);
}

static void put_course(struct encoder *encoder, const struct profile_run *run)
{
	open_chunk(encoder, CHUNK_COURSE);
	put(encoder, run->boot_ns);
	put(encoder, run->series_ns);
	put(encoder, run->paused_ns);
	put(encoder, run->ended_by);
	put(encoder, run->command_end);
	put(encoder, run->command_code);
	put(encoder, run->time_grain_ns);
	put(encoder, run->own_ns);
	close_chunk(encoder, &encoder->written.course_crc);
}

static void put_findings(struct encoder *encoder, const struct findings *findings)
{
	open_chunk(encoder, CHUNK_FINDINGS);
	put(encoder, findings->worst);
	vec_each(&findings->list, each) {
		put(encoder, each->severity);
		put_text(encoder, each->code);
		put_text(encoder, each->message);
		put_text(encoder, each->advice);
	}
	close_chunk(encoder, &encoder->written.findings_crc);
}

static void put_state(struct encoder *encoder, const struct profile *profile)
{
	open_chunk(encoder, CHUNK_STATE);
	put(encoder, profile->run.duration_ns);
	put(encoder, profile->samples);
	put(encoder, profile->run.lost);
	put(encoder, profile->run.throttled);
	put(encoder, profile->events.len);
	vec_each(&profile->events, event) {
		put_text(encoder, event->name);
		put(encoder, event->flags);
		put(encoder, event->period);
		put(encoder, event->covered_ns);
	}
	put(encoder, profile->cpus.len);
	vec_each(&profile->cpus, cpu) {
		put(encoder, cpu->covered_ns);
		put(encoder, cpu->lost);
	}
	close_chunk(encoder, NULL);
}

void encode_summary(struct encoder *encoder, const struct profile *profile)
{
	put_info(encoder, &profile->run);
	put_course(encoder, &profile->run);
	put_findings(encoder, &profile->findings);
	put_state(encoder, profile);
}

static void put_fields(struct encoder *encoder, const struct row_shape *shape, const u8 *row,
		       u64 *previous)
{
	for (u32 i = 0; i < shape->field_count; i++) {
		u64 value;
		u32 word;

		if (shape->fields[i] == FIELD_U64) {
			memcpy(&value, row, sizeof(value));
			row += sizeof(value);
		} else {
			memcpy(&word, row, sizeof(word));
			row += sizeof(word);
			value = ENABLED(WAITS) && shape->fields[i] & FIELD_OR_NONE ? word + 1
										   : word;
		}
		put(encoder, zigzag(value - previous[i]));
		previous[i] = value;
	}
}

/* Stacks mostly come as chains that use each frame as it is new, which takes a byte a stack. */
static void put_stack(struct encoder *encoder, const struct stack_key *key, u32 id, u64 *new_frame)
{
	u32 back = key->caller == NONE ? 0 : id - key->caller;
	u64 frame = key->frame == *new_frame ? 0 : key->frame + 1ULL;

	put(encoder, frame << STACK_FLAG_BITS | (back == 1 ? STACK_CALLER_IS_PREVIOUS : 0));
	if (back != 1)
		put(encoder, back);
	*new_frame = MAX(*new_frame, key->frame + 1ULL);
}

static void put_context(struct encoder *encoder, struct context_key context, u64 *previous)
{
	if (context.wait)
		context.cpu = FIRST_WAIT_AS_CPU + context.wait - 1;
	put_fields(encoder, &row_shapes[ROWS_CONTEXTS], (const u8 *)&context, previous);
}

static void put_rows(struct encoder *encoder, struct profile *profile, enum row_table table)
{
	const struct row_shape *shape = &row_shapes[table];
	const struct any_rows *rows = rows_of(profile, table);
	u32 id = encoder->written.rows[table];

	while (id < rows->len && !encoder->error) {
		u64 previous[ARRAY_LEN(shape->fields)] = { 0 };

		open_chunk(encoder, CHUNK_ROWS + table);
		for (; id < rows->len && chunk_has_room(encoder); id++) {
			if (table == ROWS_STRINGS)
				put_text(encoder, profile_text(profile, id + 1));
			else if (table == ROWS_STACKS)
				put_stack(encoder, &profile->stacks.at[id].key, id, previous);
			else if (ENABLED(WAITS) && table == ROWS_CONTEXTS)
				put_context(encoder, profile->contexts.at[id].key, previous);
			else
				put_fields(encoder, shape, rows->at + (size_t)id * shape->row_bytes,
					   previous);
		}
		close_chunk(encoder, NULL);
	}
	encoder->written.rows[table] = id;
}

/* Steps through the counts of one event that have something to write. */
struct count_walk {
	const struct profile *profile;
	u32 event;
	bool whole;
	u32 next;
	struct count_key key;
	u64 samples, weight;
};

static bool next_count(struct count_walk *walk)
{
	const struct profile *profile = walk->profile;

	while (walk->next < profile->counts.len) {
		const struct saved_count *saved = &profile->saved.at[walk->next];
		const struct profile_count *count = &profile->counts.at[walk->next++];

		if (ENABLED(FAST_SAMPLE_PATH) && count->samples == saved->samples &&
		    count->weight == saved->weight && !walk->whole)
			continue;
		walk->key = count->key;
		walk->samples = count->samples - (walk->whole ? 0 : saved->samples);
		walk->weight = count->weight - (walk->whole ? 0 : saved->weight);
		if ((walk->samples || walk->weight) &&
		    profile->contexts.at[count->key.context].key.event == walk->event)
			return true;
	}
	return false;
}

static u64 common_divisor(u64 a, u64 b)
{
	while (b) {
		u64 rest = a - quotient(a, b) * b;

		a = b;
		b = rest;
	}
	return a;
}

/* Weights are written in their common unit, as what they miss samples times the mean by. */
static void find_scale(struct count_walk walk, u64 *unit, u64 *mean)
{
	u64 samples = 0, weight = 0;

	for (*unit = 0; next_count(&walk);) {
		*unit = common_divisor(walk.weight, *unit);
		samples += walk.samples;
		weight += walk.weight;
	}
	*unit = MAX(*unit, 1);
	*mean = samples ? (weight / *unit + samples / 2) / samples : 0;
}

static void put_counts(struct encoder *encoder, struct count_walk *walk)
{
	u64 unit, mean;

	find_scale(*walk, &unit, &mean);
	for (bool more = next_count(walk); more && !encoder->error;) {
		u32 highest = 0, context = 0;

		open_chunk(encoder, CHUNK_COUNTS);
		put(encoder, unit);
		put(encoder, mean);
		for (; more && chunk_has_room(encoder); more = next_count(walk)) {
			u64 miss = quotient(walk->weight, unit) - walk->samples * mean;
			u32 stack = walk->key.stack + 1;
			u32 flags = (walk->key.context != context ? COUNT_HAS_CONTEXT : 0U) |
				    (walk->samples != 1 ? COUNT_HAS_SAMPLES : 0U) |
				    (miss ? COUNT_HAS_WEIGHT : 0U);

			put(encoder, zigzag((u64)stack - highest) << COUNT_FLAG_BITS | flags);
			if (flags & COUNT_HAS_CONTEXT)
				put(encoder, zigzag((u64)walk->key.context - context));
			if (flags & COUNT_HAS_SAMPLES)
				put(encoder, walk->samples);
			if (flags & COUNT_HAS_WEIGHT)
				put(encoder, zigzag(miss));
			highest = MAX(highest, stack);
			context = walk->key.context;
		}
		close_chunk(encoder, NULL);
	}
}

void encode_data(struct encoder *encoder, struct profile *profile, bool whole)
{
	if (profile->saved.len < profile->counts.len && !profile_extend_saved(profile)) {
		encoder->error = -ENOMEM;
		return;
	}
	for (enum row_table table = 0; table < ROW_TABLES; table++) {
		if (ENABLED(WAITS) && table == ROWS_CONTEXTS)
			put_rows(encoder, profile, ROWS_WAITS);
		put_rows(encoder, profile, table);
	}
	for (u32 event = 0; event < profile->events.len; event++)
		put_counts(encoder, &(struct count_walk){
					    .profile = profile, .event = event, .whole = whole });
}
