#include "core/store/decode.h"

#include "core/base/cpuset.h"
#include "core/base/text.h"

void decode_add(struct cursor *in, u64 *total, u64 more)
{
	if (more > MAX_TOTAL - *total)
		in->failed = true;
	else
		*total += more;
}

static void add_next(struct cursor *in, u64 *total, bool apply)
{
	u64 unapplied = *total;

	decode_add(in, apply ? total : &unapplied, cursor_uleb(in));
}

static u32 our_stack(const struct decoder *decoder, u32 theirs)
{
	const struct stack_stretch *first = decoder->stretches.at;

	for (u32 count = decoder->stretches.len; count > 1; count -= count / 2)
		if (first[count / 2].theirs <= theirs)
			first += count / 2;
	return first->ours + (theirs - first->theirs);
}

u32 decode_id(const struct decoder *decoder, struct cursor *in, u32 table, u64 id)
{
	if (table == ROWS_STRINGS && !id--)
		return 0;
	if (table == ROWS_STACKS && id < decoder->stacks)
		return our_stack(decoder, (u32)id);
	if (id < decoder->ids[table].len)
		return decoder->ids[table].at[id];
	in->failed = true;
	return 0;
}

static int note_id(struct decoder *decoder, u32 table, u32 id)
{
	u32 *slot = id == NONE ? NULL : vec_push(&decoder->ids[table]);

	if (!slot)
		return -ENOMEM;
	*slot = id;
	return 0;
}

/* A state's totals replace those of the state before it, so only a run's last one is applied. */
static int read_state(struct decoder *decoder, struct cursor *in, bool apply)
{
	struct profile *profile = decoder->profile;
	u64 count;

	add_next(in, &profile->run.duration_ns, apply);
	add_next(in, &decoder->stated_samples, apply);
	add_next(in, &profile->run.lost, apply);
	add_next(in, &profile->run.throttled, apply);
	decoder->ids[FIELD_EVENT].len = 0;
	for (count = cursor_uleb(in); count; count--) {
		const char *name = cursor_text(in);
		u32 flags = (u32)cursor_uleb(in), id;
		u64 period = cursor_uleb(in);

		if (in->failed)
			return -EINVAL;
		id = profile_event(profile, name, flags, period);
		if (note_id(decoder, FIELD_EVENT, id))
			return profile->events.len == MAX_EVENTS ? -E2BIG : -ENOMEM;
		profile->events.at[id].period = period;
		add_next(in, &profile->events.at[id].covered_ns, apply);
	}
	count = cursor_uleb(in);
	if (count > MAX_CPUS)
		return -E2BIG;
	for (u32 i = 0; i < count; i++) {
		struct profile_cpu *cpu = profile_cpu(profile, i);

		if (!cpu)
			return -ENOMEM;
		add_next(in, &cpu->covered_ns, apply);
		add_next(in, &cpu->lost, apply);
	}
	return 0;
}

static u8 read_severity(struct cursor *in)
{
	u64 severity = cursor_uleb(in);

	return (u8)MIN(severity, SEVERITY_ERROR);
}

static void read_findings(struct findings *findings, struct cursor *in, bool apply)
{
	u8 worst = read_severity(in);

	if (apply)
		findings->worst = MAX(findings->worst, worst);
	while (cursor_left(in)) {
		struct finding finding = { .severity = read_severity(in) };

		TEXT_COPY(finding.code, cursor_text(in));
		TEXT_COPY(finding.message, cursor_text(in));
		TEXT_COPY(finding.advice, cursor_text(in));
		if (apply)
			finding_merge(findings, &finding);
	}
}

static void read_info(struct decoder *decoder, struct cursor *in)
{
	struct profile_run *run = &decoder->profile->run;
	u64 start, flags;

	for (u32 i = 0; i < ARRAY_LEN(run_texts); i++)
		text_copy((char *)run + run_texts[i].at, run_texts[i].size, cursor_text(in));
	start = cursor_uleb(in);
	if (decoder->runs == 1)
		run->start_ns = start;
	decoder->run_offset_ns =
		CLAMP(start - MIN(start, run->start_ns), run->duration_ns, MAX_TOTAL);
	run->paused_ns = decoder->run_offset_ns - run->duration_ns;
	run->cpu_mhz = (u32)cursor_uleb(in);
	run->collector_pid = (i32)cursor_uleb(in);
	flags = cursor_uleb(in);
	run->has_stacks |= (flags & INFO_HAS_STACKS) != 0;
	run->system_wide |= (flags & INFO_SYSTEM_WIDE) != 0;
}

static void read_course(struct decoder *decoder, struct cursor *in)
{
	struct profile_run *run = &decoder->profile->run;

	run->boot_ns = cursor_uleb(in);
	run->series_ns = cursor_uleb(in);
	decoder->run_paused_ns = 0;
	decode_add(in, &decoder->run_paused_ns, cursor_uleb(in));
	run->ended_by = (u8)cursor_uleb(in);
	run->command_end = (u8)cursor_uleb(in);
	run->command_code = (u8)cursor_uleb(in);
	run->time_grain_ns = cursor_uleb(in);
	decoder->run_own_ns = 0;
	decode_add(in, &decoder->run_own_ns, cursor_uleb(in));
	if (decoder->runs > 1) /* there may have been a reboot since the start */
		run->boot_ns = run->series_ns = 0;
}

static void forget_ids(struct decoder *decoder, u64 first_table)
{
	for (u64 table = first_table; table < ROW_TABLES; table++)
		decoder->ids[table].len = 0;
	if (first_table <= ROWS_STACKS)
		decoder->stacks = decoder->stretches.len = 0;
}

int decode_close_run(struct decoder *decoder)
{
	struct cursor in;
	int rc = 0;

	if (decoder->findings.len) {
		in = cursor_over(decoder->findings.at, decoder->findings.len, false);
		read_findings(&decoder->profile->findings, &in, true);
	}
	if (decoder->state.len) {
		in = cursor_over(decoder->state.at, decoder->state.len, false);
		rc = read_state(decoder, &in, true);
	}
	decoder->profile->run.paused_ns += decoder->run_paused_ns;
	decoder->profile->run.own_ns += decoder->run_own_ns;
	decoder->run_paused_ns = decoder->run_own_ns = 0;
	decoder->findings.len = decoder->state.len = decoder->ids[FIELD_EVENT].len = 0;
	forget_ids(decoder, 0);
	return rc;
}

static u32 depth_of(const struct profile *profile, u32 stack)
{
	u32 depth = 0;

	for (; stack != NONE; stack = profile->stacks.at[stack].key.caller)
		depth++;
	return depth;
}

static int read_stack(struct decoder *decoder, struct cursor *in, u64 *new_frame)
{
	u64 head = cursor_uleb(in), code = head >> STACK_FLAG_BITS;
	u64 back = head & STACK_CALLER_IS_PREVIOUS ? 1 : cursor_uleb(in);
	u64 their_frame = code ? code - 1 : *new_frame;
	u32 frame = decode_id(decoder, in, ROWS_FRAMES, their_frame), caller = NONE, id;

	*new_frame = MAX(*new_frame, their_frame + 1);
	if (back == 1 && decoder->stacks)
		caller = decoder->last_stack;
	else if (back)
		caller = decode_id(decoder, in, ROWS_STACKS, decoder->stacks - back);
	if (in->failed)
		return -EINVAL;
	if (back != 1)
		decoder->last_depth = depth_of(decoder->profile, caller);
	if (++decoder->last_depth > MAX_STACK_DEPTH)
		return -E2BIG;
	id = profile_stack(decoder->profile, caller, frame);
	if (id == NONE)
		return -ENOMEM;
	if (!decoder->stacks || id != decoder->last_stack + 1) {
		struct stack_stretch *stretch = vec_push(&decoder->stretches);

		if (!stretch)
			return -ENOMEM;
		*stretch = (struct stack_stretch){ decoder->stacks, id };
	}
	decoder->last_stack = id;
	decoder->stacks++;
	return 0;
}

union any_row {
	u8 bytes[sizeof(struct profile_name)];
	struct image_key image;
	struct profile_file file;
	struct frame_key frame;
	struct context_key context;
	struct wait_key wait;
};

/* Values that a later release may add are read as the vaguest that this one knows. */
static void tame_row(const struct profile *profile, u32 table, union any_row *row)
{
	if (table == ROWS_IMAGES && row->image.kind > IMAGE_CUT)
		row->image.kind = IMAGE_UNKNOWN;
	if (table == ROWS_FILES && row->file.identity_kind > IDENTITY_UNREADABLE)
		row->file.identity_kind = IDENTITY_UNREADABLE;
	if (table == ROWS_FRAMES && profile->images.at[row->frame.image].key.kind == IMAGE_CUT &&
	    row->frame.offset >= CUT_REASONS)
		row->frame.offset = CUT_NO_RULE;
	if (table == ROWS_CONTEXTS && row->context.cpu >= MAX_CPUS)
		row->context.cpu = NONE;
	if (ENABLED(WAITS) && table == ROWS_WAITS)
		wait_tame(&row->wait);
}

/* The first release had no table of files, and marked the kind in the identity's first letter. */
static u32 add_image(struct profile *profile, struct image_key key)
{
	char text[MAX_NAME_BYTES];
	u32 id;

	TEXT_COPY(text, profile_text(profile, key.identity));
	if (key.kind != IMAGE_FILE || (text[0] != '~' && text[0] != '!'))
		return profile_image(profile, &key);
	key.identity = profile_string(profile, text + 1);
	id = profile_image(profile, &key);
	return profile_file(profile, id,
			    text[0] == '~' ? IDENTITY_SAMPLED_HASH : IDENTITY_UNREADABLE, 0)
		       ? id
		       : NONE;
}

static int read_fields(struct decoder *decoder, struct cursor *in, u32 table, u64 *previous)
{
	const struct row_shape *shape = &row_shapes[table];
	struct any_rows *rows = rows_of(decoder->profile, table);
	union any_row row = { 0 };
	u8 *field = row.bytes;
	u32 id;

	for (u32 i = 0; i < shape->field_count; i++) {
		u32 type = shape->fields[i], word;

		previous[i] += unzigzag(cursor_uleb(in));
		if (type == FIELD_U64) {
			memcpy(field, &previous[i], sizeof(u64));
			field += sizeof(u64);
			continue;
		}
		if (ENABLED(WAITS) && type & FIELD_OR_NONE)
			word = previous[i] ? decode_id(decoder, in, type - FIELD_OR_NONE,
						       previous[i] - 1)
					   : NONE;
		else
			word = type == FIELD_U32 ? (u32)previous[i]
						 : decode_id(decoder, in, type, previous[i]);
		memcpy(field, &word, sizeof(word));
		field += sizeof(word);
	}
	if (ENABLED(WAITS) && table == ROWS_CONTEXTS && row.context.cpu >= FIRST_WAIT_AS_CPU &&
	    row.context.cpu != NONE)
		row.context.wait =
			decode_id(decoder, in, ROWS_WAITS, row.context.cpu - FIRST_WAIT_AS_CPU) + 1;
	if (in->failed)
		return -EINVAL;
	tame_row(decoder->profile, table, &row);
	if (table == ROWS_IMAGES)
		return note_id(decoder, table, add_image(decoder->profile, row.image));
	id = table_intern_bytes(rows, shape->row_bytes, shape->key_bytes, &row);
	if (id != NONE)
		memcpy(rows->at + (size_t)id * shape->row_bytes, &row, shape->row_bytes);
	return note_id(decoder, table, id);
}

static int read_rows(struct decoder *decoder, struct cursor *in, u32 table)
{
	u64 previous[ARRAY_LEN(row_shapes->fields)] = { 0 };
	int rc = 0;

	while (cursor_left(in) && !rc) {
		if (table == ROWS_STRINGS)
			rc = note_id(decoder, table,
				     profile_string(decoder->profile, cursor_text(in)));
		else if (table == ROWS_STACKS)
			rc = read_stack(decoder, in, previous);
		else
			rc = read_fields(decoder, in, table, previous);
	}
	return rc;
}

static int read_counts(struct decoder *decoder, struct cursor *in)
{
	u64 unit = cursor_uleb(in), mean = cursor_uleb(in), highest = 0, their_context = 0;

	while (cursor_left(in)) {
		u64 head = cursor_uleb(in), samples = 1, weight, total = decoder->profile->samples;
		u64 their_stack = highest + unzigzag(head >> COUNT_FLAG_BITS);
		u32 stack, context;

		if (head & COUNT_HAS_CONTEXT)
			their_context += unzigzag(cursor_uleb(in));
		if (head & COUNT_HAS_SAMPLES)
			samples = cursor_uleb(in);
		weight = samples * mean + (head & COUNT_HAS_WEIGHT ? unzigzag(cursor_uleb(in)) : 0);
		weight *= unit;
		highest = MAX(highest, their_stack);
		stack = their_stack ? decode_id(decoder, in, ROWS_STACKS, their_stack - 1) : NONE;
		context = decode_id(decoder, in, ROWS_CONTEXTS, their_context);
		decode_add(in, &total, samples);
		decode_add(in, &decoder->total_weight, weight);
		if (in->failed)
			return -EINVAL;
		if (!profile_count(decoder->profile, stack, context, samples, weight))
			return -ENOMEM;
	}
	return 0;
}

static int keep(byte_buffer *copy, struct cursor payload)
{
	copy->len = 0;
	return buffer_append(copy, payload.at, cursor_left(&payload)) ? 0 : -ENOMEM;
}

int decode_chunk(struct decoder *decoder, u32 kind, struct cursor payload)
{
	struct cursor in = payload;
	int rc = 0;

	if (!decoder->runs && kind != CHUNK_RUN)
		return -EINVAL;
	switch (kind) {
	case CHUNK_RUN:
		if (decoder->runs++ && !(cursor_uleb(&in) & RUN_FOLLOWS_CLEAN_END))
			decoder->unclean_runs++;
		rc = decode_close_run(decoder);
		if (ENABLED(TIMELINE))
			decode_drop_times(decoder);
		break;
	case CHUNK_COURSE:
		read_course(decoder, &in);
		break;
	case CHUNK_INFO:
		read_info(decoder, &in);
		break;
	case CHUNK_STATE:
		rc = read_state(decoder, &in, false);
		if (!rc && !in.failed) {
			rc = keep(&decoder->state, payload);
			decoder->has_state = true;
		}
		break;
	case CHUNK_FINDINGS:
		read_findings(NULL, &in, false);
		if (!in.failed)
			rc = keep(&decoder->findings, payload);
		break;
	case CHUNK_RESTART:
		forget_ids(decoder, cursor_uleb(&in));
		break;
	default:
		if (decoder->summary_only)
			break;
		if (kind == CHUNK_COUNTS)
			rc = read_counts(decoder, &in);
		else if (ENABLED(TIMELINE) && kind == CHUNK_TIMES)
			rc = decode_times(decoder, &in);
		else if (kind - CHUNK_ROWS < ROW_TABLES)
			rc = read_rows(decoder, &in, kind - CHUNK_ROWS);
	}
	return in.failed ? -EINVAL : rc;
}

void decoder_free(struct decoder *decoder)
{
	for (u32 i = 0; i < ARRAY_LEN(decoder->ids); i++)
		vec_free(&decoder->ids[i]);
	vec_free(&decoder->stretches);
	if (ENABLED(TIMELINE))
		vec_free(&decoder->times.block.tracks);
	vec_free(&decoder->state);
	vec_free(&decoder->findings);
}
