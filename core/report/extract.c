//build: FORMAT_OPBOX

#include "core/report/extract.h"

#include "core/base/text.h"
#include "core/profile/copy.h"
#include "core/sys/memory.h"

struct copying {
	const struct symbolizer *symbolizer;
	const struct profile *from;
	const struct frame_name *names;
	struct profile *to;
	u32 *stacks;            /* the copy's id plus 1 */
	u32 events[MAX_EVENTS]; /* the copy's id, or NONE for one that is left out */
};

static u32 copy_string(const struct copying *job, u32 string)
{
	return profile_string(job->to, profile_text(job->from, string));
}

static bool copy_name(const struct copying *job, u32 frame, u32 image)
{
	const struct frame_key *key = &job->from->frames.at[frame].key;
	const struct image_key *home = &job->from->images.at[key->image].key;
	const struct frame_name *name = &job->names[frame];
	const char *shown_image = symbolizer_text(job->symbolizer, name->image);
	char module[MAX_NAME_BYTES] = "";

	if (!name->size)
		return true;
	if (home->kind == IMAGE_KERNEL &&
	    strcmp(shown_image, profile_text(job->from, home->path)) != 0)
		TEXT_FORMAT(module, "%.*s", (int)strcspn(shown_image + 1, "]"), shown_image + 1);
	return profile_name(job->to, image, key->offset - (name->address - name->start), name->size,
			    symbolizer_text(job->symbolizer, name->name), module);
}

static u32 copy_frame(const struct copying *job, u32 frame)
{
	const struct frame_key *key = &job->from->frames.at[frame].key;
	u32 image = profile_copy_image(job->to, job->from, key->image), known = job->to->frames.len;
	u32 id = profile_frame(job->to, image, key->offset);

	return id == known && !copy_name(job, frame, image) ? NONE : id;
}

/* Copies the callers that are still missing first. */
static u32 copy_stack(const struct copying *job, u32 stack)
{
	u32 missing[MAX_STACK_DEPTH + 1], count = 0, id;

	for (; stack != NONE && !job->stacks[stack] && count < ARRAY_LEN(missing);
	     stack = job->from->stacks.at[stack].key.caller)
		missing[count++] = stack;
	id = stack == NONE ? NONE : job->stacks[stack] - 1;
	while (count--) {
		stack = missing[count];
		id = profile_stack(job->to, id,
				   copy_frame(job, job->from->stacks.at[stack].key.frame));
		if (id == NONE)
			break;
		job->stacks[stack] = id + 1;
	}
	return id;
}

static u32 copy_context(const struct copying *job, u32 context)
{
	const struct context_key *key = &job->from->contexts.at[context].key;
	u32 thread = profile_copy_thread(job->to, job->from, key->thread);
	struct wait_key wait;

	if (!ENABLED(WAITS) || !key->wait)
		return profile_context(job->to, thread, key->cpu, job->events[key->event]);
	wait = job->from->waits.at[key->wait - 1].key;
	wait.waker = profile_copy_thread(job->to, job->from, wait.waker);
	wait.culprit = profile_copy_thread(job->to, job->from, wait.culprit);
	wait.cause_stack = copy_stack(job, wait.cause_stack);
	return profile_wait_context(job->to, thread, job->events[key->event], &wait);
}

static bool copy_key(const struct copying *job, struct count_key *key)
{
	bool has_stack = key->stack != NONE;

	key->stack = copy_stack(job, key->stack);
	key->context = copy_context(job, key->context);
	return key->context != NONE && (key->stack != NONE) == has_stack;
}

static bool is_wanted(const struct copying *job, const u32 *counts, u32 count)
{
	u32 context = job->from->counts.at[count].key.context;

	return counts[count] != COUNT_LEFT_OUT &&
	       job->events[job->from->contexts.at[context].key.event] != NONE;
}

static bool copy_events(struct copying *job, const struct report *report, const u32 *events)
{
	const char *wanted = report->extract->event;

	for (u32 id = 0; id < job->from->events.len; id++) {
		const struct profile_event *event = &job->from->events.at[id];

		job->events[id] = NONE;
		if (wanted && !(event->flags & EVENT_IS_TIMING) &&
		    !event_is_called(&report->events.at[events[id]], wanted))
			continue;
		job->events[id] = profile_event(job->to, event->name, event->flags, event->period);
		if (job->events[id] == NONE)
			return false;
		job->to->events.at[job->events[id]].covered_ns +=
			event->covered_ns ? event->covered_ns : job->from->run.duration_ns;
	}
	return true;
}

static bool copy_counts(const struct copying *job, const u32 *counts)
{
	for (u32 id = 0; id < job->from->counts.len; id++) {
		const struct profile_count *count = &job->from->counts.at[id];
		struct count_key key = count->key;

		if (is_wanted(job, counts, id) &&
		    !(copy_key(job, &key) && profile_count(job->to, key.stack, key.context,
							   count->samples, count->weight)))
			return false;
	}
	return true;
}

static bool copy_times(const struct copying *job, const u32 *counts)
{
	const struct timeline *from = &job->from->timeline;
	struct timeline *to = &job->to->timeline;
	u64 start = job->from->run.start_ns;

	/* A timeline has no holes, so it begins after the last samples that have no times. */
	if (timeline_is_kept(from) && from->from_ns)
		to->from_ns = MAX(to->from_ns, start + from->from_ns);
	else if (!timeline_is_kept(from) && job->from->counts.len)
		to->from_ns = MAX(to->from_ns, profile_run_end_ns(&job->from->run));
	to->to_ns = MAX(to->to_ns, start + from->to_ns);
	if (!vec_reserve(&to->records, from->records.len) ||
	    !vec_reserve(&to->marks, from->marks.len))
		return false;
	vec_each(&from->records, record) {
		struct count_key key = { record->stack, record->context };
		u32 id = table_find(&job->from->counts, &key);

		if (id == NONE || !is_wanted(job, counts, id))
			continue;
		if (!copy_key(job, &key))
			return false;
		to->records.at[to->records.len++] = (struct record){
			start + record->time_ns, record->weight,   key.stack, key.context,
			record->samples,         record->length_us
		};
	}
	vec_each(&from->marks, mark) {
		u32 text = copy_string(job, mark->text);

		if (text == NONE)
			return false;
		to->marks.at[to->marks.len++] =
			(struct timeline_mark){ start + mark->time_ns, text };
	}
	return true;
}

bool extract_add(struct report *report, const struct profile *profile,
		 const struct frame_name *names, const u32 *counts, const u32 *events)
{
	struct copying job = { report->symbolizer, profile, names, &report->extract->profile };
	bool copied;

	job.stacks = sys_alloc(((size_t)profile->stacks.len + 1) * sizeof(u32));
	copied = job.stacks && copy_events(&job, report, events) && copy_counts(&job, counts) &&
		 copy_times(&job, counts);
	sys_free(job.stacks);
	for (u32 id = 0; copied && id < report->cpus.len; id++) {
		struct profile_cpu *cpu = profile_cpu(job.to, id);

		copied = cpu;
		if (cpu)
			*cpu = report->cpus.at[id];
	}
	return copied;
}

static void finish_timeline(struct timeline *timeline, u64 start_ns)
{
	u32 records = 0, marks = 0;

	timeline->from_ns = MAX(timeline->from_ns, start_ns);
	vec_sort(&timeline->records, compare_times);
	vec_sort(&timeline->marks, compare_times);
	vec_each(&timeline->records, record)
		if (record_clip(record, timeline->from_ns, UINT64_MAX)) {
			record->time_ns -= start_ns;
			timeline->records.at[records++] = *record;
		}
	vec_each(&timeline->marks, mark)
		if (mark->time_ns >= timeline->from_ns) {
			mark->time_ns -= start_ns;
			timeline->marks.at[marks++] = *mark;
		}
	timeline->records.len = records;
	timeline->marks.len = marks;
	timeline->to_ns = MAX(timeline->to_ns, timeline->from_ns) - start_ns;
	timeline->from_ns -= start_ns;
}

void extract_finish(struct report *report)
{
	struct profile *profile = &report->extract->profile;
	struct profile_run *run = &profile->run;
	u64 length = report->end_ns - report->run.start_ns;

	*run = report->run;
	if (!text_after(run->settings, EXTRACT_MARK))
		TEXT_FORMAT(run->settings, EXTRACT_MARK "%s", report->run.settings);
	run->paused_ns = length - MIN(length, run->duration_ns);
	run->time_grain_ns = report->times.grain_ns;
	run->series_ns = 0;
	if (report->profiles > 1)
		run->boot_ns = 0;
	finish_timeline(&profile->timeline, run->start_ns);
	/* Each reader finds these out for itself. */
	findings_copy(&profile->findings, &report->findings);
	finding_clear(&profile->findings, FINDING_IMAGE_MISSING);
	finding_clear(&profile->findings, FINDING_IMAGE_CHANGED);
	finding_clear(&profile->findings, FINDING_UNNAMED_CODE);
	finding_clear(&profile->findings, FINDING_COARSE_TIMES);
	finding_clear(&profile->findings, FINDING_SPAN_WIDENED);
}
