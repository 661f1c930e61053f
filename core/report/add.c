/* Names one profile's frames and adds its counts to a report. */

#include "core/base/headroom.h"
#include "core/base/text.h"
#include "core/report/adding.h"
#include "core/report/ending.h"
#include "core/report/extract.h"
#include "core/report/idle.h"
#include "core/report/twins.h"
#include "core/store/store.h"
#include "core/sys/clock.h"
#include "core/sys/memory.h"

#define MAX_INLINED 32
#define CAN_SELECT (ENABLED(FEATURE_REPORT_FILTERS) || ENABLED(FEATURE_OPROFILE_SPEC))
#define CAN_MERGE                                                                                  \
	(ENABLED(FEATURE_REPORT_MERGE) || ENABLED(FEATURE_DIFF) || ENABLED(FEATURE_ROTATE))

#define CAN_ADD_MORE (CAN_MERGE || ENABLED(FEATURE_REPORT_SPAN) || ENABLED(FEATURE_OPROFILE_SPEC))

static u32 frame_kind(const struct profile *profile, u32 frame)
{
	return profile->images.at[profile->frames.at[frame].key.image].key.kind;
}

static struct place_key frame_place(const struct adding *adding, u32 frame)
{
	struct report *report = adding->report;
	const struct frame_name *name = &adding->names[frame];
	struct report_image_key image = {
		.path = report_copy_text(report, name->image, false),
		.kind = frame_kind(adding->profile, frame),
	};
	struct place_key place = {
		.start = name->size || name->name ? name->start : 0,
		.size = (u32)name->size,
		.address = name->address,
		.offset = image.kind == IMAGE_FILE ? adding->profile->frames.at[frame].key.offset
						   : name->address,
		.mangled = name->name,
		.symbol = report_copy_text(report, name->name, true),
		.twin = twin_number(report, adding->profile, adding->names, frame),
	};

	if (report->fields & FIELD_ADDRESS) {
		image.build_id = report_copy_text(report, name->build_id, false);
		image.binary = name->binary;
	}
	place.image = image.path == NONE || image.build_id == NONE
			      ? NONE
			      : table_intern(&report->images, &image);
	return place;
}

static u32 add_node(struct report *report, u32 caller, u32 place)
{
	struct node_key key = { caller, place };

	if (place == NONE)
		return NONE;
	if (ENABLED(FEATURE_NAMESAKES))
		report->places.at[place].sides |= 1 << report->side;
	return tree_intern(&report->nodes, &key);
}

static void note_missing_lines(struct report *report, const struct frame_name *name)
{
	struct binary_paths paths = symbolizer_binary(report->symbolizer, name->binary);
	const char *image = symbolizer_text(report->symbolizer, name->image);

	if (finding_of(&report->findings, FINDING_DEBUG_PARTIAL))
		return;
	if (paths.is_partial)
		finding_set(
			&report->findings, FINDING_DEBUG_PARTIAL, SEVERITY_NOTE,
			"give --symfs a directory that holds its .dwo, .dwp or dwz files",
			"some lines or inlined frames of %s are left out: its debug information "
			"can be read only in part",
			image);
	else if (paths.has_only_saved_names)
		finding_set(&report->findings, FINDING_DEBUG_PARTIAL, SEVERITY_NOTE,
			    "give --symfs a directory that holds the binaries that ran",
			    "no lines or inlined frames of %s: the file that ran is not here",
			    image);
}

/* With source lines, one frame is a node for its function and one for each inlined in it. */
static u32 add_source_nodes(const struct adding *adding, u32 caller, u32 frame)
{
	struct report *report = adding->report;
	const struct frame_name *name = &adding->names[frame];
	const struct place_key whole = frame_place(adding, frame);
	/* What is inlined in folded code is known for just one of its functions. */
	bool with_inlined = report->fields & FIELD_INLINE &&
			    !name_is_folded(symbolizer_text(report->symbolizer, name->name));
	struct source_line lines[MAX_INLINED];
	u32 count = symbolizer_lines(report->symbolizer, name->binary, name->address, lines,
				     with_inlined ? MAX_INLINED : 1);

	if (symbolizer_ran_out(report->symbolizer))
		return NONE;
	note_missing_lines(report, name);
	if (!count)
		return add_node(report, caller, report_place(report, whole, report->fields));
	for (u32 i = report->fields & FIELD_STACK ? count : 1; i--;) {
		struct place_key place = whole;

		if (lines[i].function && (i + 1 < count || !place.symbol)) {
			place.mangled = lines[i].function;
			place.symbol = report_copy_text(report, place.mangled, true);
			place.twin = has_twins(report, name->binary, place.mangled) ? ANY_TWIN : 0;
		}
		place.file = report_copy_text(report, lines[i].file, false);
		place.line = lines[i].line;
		caller = add_node(report, caller, report_place(report, place, report->fields));
		if (caller == NONE)
			break;
	}
	return caller;
}

/* Where paths are kept, the stack's caller must have its node already. */
static u32 stack_node(const struct adding *adding, u32 stack)
{
	struct report *report = adding->report;
	const struct stack_key *key = &adding->profile->stacks.at[stack].key;
	u32 caller = NONE, *place = &adding->places[key->frame];
	u32 *node = &adding->nodes[adding->keeps_paths ? stack : key->frame];

	if (*node)
		return *node - 1;
	if (adding->keeps_paths && key->caller != NONE)
		caller = adding->nodes[key->caller] - 1;
	if (ENABLED(FEATURE_LINES) && report->fields & (FIELD_LINE | FIELD_INLINE)) {
		*node = add_source_nodes(adding, caller, key->frame) + 1;
	} else {
		if (!*place)
			*place = report_place(report, frame_place(adding, key->frame),
					      report->fields) +
				 1;
		*node = add_node(report, caller, *place - 1) + 1;
	}
	return *node - 1;
}

u32 adding_node(const struct adding *adding, u32 stack)
{
	return stack == NONE ? add_node(adding->report, NONE, 0) : stack_node(adding, stack);
}

void sample_of_thread(struct report_sample *sample, const struct profile *profile, u32 thread)
{
	const struct thread_key *key = &profile->threads.at[thread].key;

	sample->program = profile_text(profile, key->program);
	sample->process = profile_text(profile, key->process);
	sample->thread = profile_text(profile, key->name);
	sample->pid = key->pid;
	sample->tid = key->tid;
}

static u32 sample_task(struct report *report, const struct report_sample *sample, u32 state)
{
	struct task_key task = {
		.program = strings_intern(&report->strings, sample->program),
		.process = strings_intern(&report->strings, sample->process),
		.thread = strings_intern(&report->strings, sample->thread),
		.pid = sample->pid,
		.tid = sample->tid,
		.cpu = sample->cpu,
		.state = state,
	};
	struct report_image_key program = { .path = task.program, .kind = IMAGE_FILE };
	u32 image = table_intern(&report->images, &program);

	if (image == NONE)
		return NONE;
	report->images.at[image].is_program = true;
	return report_task(report, task, report->fields);
}

static bool is_idle(const struct adding *adding, u32 frame, u32 kind)
{
	const struct symbolizer *symbolizer = adding->report->symbolizer;

	/* Pid 0 in user code is a process outside the recorder's pid namespace. */
	if (kind != IMAGE_KERNEL)
		return kind == IMAGE_UNKNOWN;
	/* Code of a module that has no names is a driver's. */
	if (!adding->names[frame].name)
		return !strcmp(symbolizer_text(symbolizer, adding->names[frame].image), "[kernel]");
	return is_idle_function(symbolizer_text(symbolizer, adding->names[frame].name));
}

/* A wait is worth a sample a millisecond. */
static struct tally tally_of(const struct profile_count *count, const struct report_sample *sample,
			     bool is_wait)
{
	struct tally tally = { count->samples, count->weight,
			       .waited = is_wait ? count->weight : 0 };

	if (is_wait && tally.weight)
		tally.samples = MAX((tally.weight + MILLISECOND / 2) / MILLISECOND, 1);
	/* Some imported recordings have no periods. */
	tally.weight = MAX(tally.weight, tally.samples);
	tally.squares = (double)tally.weight * (double)tally.weight / (double)MAX(tally.samples, 1);
	if (sample->event->flags & EVENT_IS_UNEVEN)
		tally.squares = (double)tally.weight * (double)sample->event->period;
	return tally;
}

/* Adds the tally to the stack's callers, of which its node knows nothing. */
static bool sum_callers(const struct adding *adding, u32 stack, struct report_event *event,
			const struct tally *tally)
{
	const struct report *report = adding->report;
	u32 missing = report->places.len - event->callers.len, walk = ++event->walks;

	if (missing && !vec_splice(&event->callers, NONE, 0, missing))
		return false;
	for (u32 at = stack; at != NONE; at = adding->profile->stacks.at[at].key.caller)
		for (u32 node = adding->nodes[adding->profile->stacks.at[at].key.frame] - 1;
		     node != NONE; node = report->nodes.at[node].key.caller) {
			u32 place = report->nodes.at[node].key.place;
			struct report_caller *caller = &event->callers.at[place];

			if (at != stack && report_is_cut(report, place))
				return true;
			if (at != stack && caller->last_walk != walk)
				tally_add(&caller->tally, tally);
			caller->last_walk = walk;
		}
	return true;
}

/* Returns the report's count, COUNT_LEFT_OUT or COUNT_IDLE; NONE when memory has run out. */
static u32 add_count(const struct adding *adding, const struct profile_count *count)
{
	struct report *report = adding->report;
	const struct profile *profile = adding->profile;
	const struct context_key *context = &profile->contexts.at[count->key.context].key;
	const struct wait_key *wait =
		ENABLED(WAITS) ? profile_wait_of(profile, count->key.context) : NULL;
	u32 stack = wait ? waits_shown_stack(adding, count->key.stack) : count->key.stack;
	u32 *task = &adding->tasks[count->key.context], id;
	u32 frame = stack == NONE ? NONE : profile->stacks.at[stack].key.frame;
	u32 kind = frame == NONE ? IMAGE_UNKNOWN : frame_kind(profile, frame);
	bool idle = !profile->threads.at[context->thread].key.pid && is_idle(adding, frame, kind);
	struct report_count_key key = { .event = adding->events[context->event] };
	struct report_event *event = &report->events.at[key.event];
	struct report_sample sample = { .cpu = context->cpu,
					.event = &profile->events.at[context->event],
					.in_kernel = kind == IMAGE_KERNEL };
	struct tally tally = tally_of(count, &sample, wait);

	if (!tally.samples)
		return COUNT_LEFT_OUT;
	sample_of_thread(&sample, profile, context->thread);
	if (frame != NONE)
		sample.image = symbolizer_text(report->symbolizer, adding->names[frame].image);
	else if (!(event->flags & EVENT_IS_TIMING))
		sample.image = report_image_path(report, 0);
	if (CAN_SELECT && report->select && !report->select(report->filter, &sample)) {
		if (!idle)
			tally_add(&event->unselected, &tally);
		return COUNT_LEFT_OUT;
	}
	if (idle) {
		event->idle_samples += tally.samples;
		return COUNT_IDLE;
	}
	if (event_has_waits(event->flags) && adding->is_idle && adding->is_idle[context->thread]) {
		event = &report->events.at[key.event = adding->idle_event];
		key.node = adding_node(adding, stack);
	} else if (!wait) {
		key.node = adding_node(adding, stack);
	} else if (!waits_place(adding, wait, stack, &sample, &key)) {
		return NONE;
	}
	if (!*task)
		*task = sample_task(report, &sample, wait ? wait->state : STATE_RUNNING) + 1;
	key.task = *task - 1;
	id = key.task == NONE || key.node == NONE ? NONE : table_intern(&report->counts, &key);
	if (id == NONE)
		return NONE;
	if (ENABLED(FEATURE_CALL_GRAPH) && report->fields & FIELD_STACK && !adding->keeps_paths &&
	    stack != NONE && profile->stacks.at[stack].key.caller != NONE &&
	    !sum_callers(adding, stack, event, &tally))
		return NONE;
	tally_add(&report->counts.at[id].tally, &tally);
	tally_add(&event->busy, &tally);
	return id;
}

/* Events of one name are one event, though an ordinary user's recording lacks the kernel. */
u32 adding_event(struct report *report, const struct profile *profile,
		 const struct profile_event *from)
{
	struct report_event fresh = { .flags = from->flags, .side = report->side }, *event = NULL;
	bool has_twin = false;

	TEXT_COPY(fresh.name, from->name);
	vec_each(&profile->events, twin)
		has_twin |= twin != from && !strcmp(twin->name, from->name) &&
			    !((twin->flags | from->flags) & EVENT_IS_TIMING);
	/* Among several profiles, the kernel's time alone must not pass for the whole. */
	if (from->flags & EVENT_NO_USER ? has_twin || (CAN_MERGE && report->merging)
					: has_twin && from->flags & EVENT_NO_KERNEL)
		TEXT_FORMAT(fresh.name, "%.60s:%c", from->name,
			    from->flags & EVENT_NO_USER ? 'k' : 'u');
	vec_each(&report->events, each)
		if (each->side == fresh.side && !strcmp(each->name, fresh.name) &&
		    !((each->flags ^ fresh.flags) & EVENT_IS_TIMING))
			event = each;
	if (!event) {
		event = vec_push(&report->events);
		if (!event)
			return NONE;
		*event = fresh;
	}
	event->period = MAX(event->period, from->period);
	event->covered_ns += from->covered_ns ? from->covered_ns : profile->run.duration_ns;
	return (u32)(event - report->events.at);
}

/* A thousand files must not bury the report, and together they may have samples enough. */
static void add_finding(struct report *report, struct finding finding, const char *origin)
{
	finding.shown = false;
	finding.sides = (u8)(1 << report->side);
	if (CAN_MERGE && report->merging && origin) {
		char message[sizeof(finding.message)];

		if (!strcmp(finding.code, finding_code_name(FINDING_FEW_SAMPLES)))
			return;
		vec_each(&report->findings.list, each)
			if (!strcmp(each->code, finding.code) &&
			    each->severity >= finding.severity &&
			    (each->sides & finding.sides
				     ? each->file != report->profiles
				     : !strcmp(each->message, finding.message))) {
				each->sides |= finding.sides;
				return;
			}
		TEXT_FORMAT(message, "%s: %s", origin, finding.message);
		if (finding.severity > SEVERITY_NOTE)
			TEXT_COPY(finding.message, message);
		finding.file = report->profiles;
	}
	finding_merge(&report->findings, &finding);
}

static void merge_run(struct profile_run *run, const struct profile_run *latest)
{
	const struct profile_run before = *run;

	*run = *latest;
	run->start_ns = MIN(run->start_ns, before.start_ns);
	run->duration_ns += before.duration_ns;
	run->lost += before.lost;
	run->throttled += before.throttled;
	run->own_ns += before.own_ns;
	run->has_stacks |= before.has_stacks;
	if (ending_is_failure(&before)) {
		run->command_end = before.command_end;
		run->command_code = before.command_code;
	}
}

static bool add_run(struct report *report, const struct profile *profile, const char *origin)
{
	if (CAN_ADD_MORE && report->profiles)
		merge_run(&report->run, &profile->run);
	else
		report->run = profile->run;
	report->profiles++;
	report->end_ns = MAX(report->end_ns, profile_run_end_ns(&profile->run));
	vec_each(&profile->findings.list, each)
		add_finding(report, *each, origin);
	report->findings.worst = MAX(report->findings.worst, profile->findings.worst);
	for (u32 cpu = 0; cpu < profile->cpus.len; cpu++) {
		if (cpu == report->cpus.len && !vec_push(&report->cpus))
			return false;
		report->cpus.at[cpu].covered_ns += profile->cpus.at[cpu].covered_ns;
		report->cpus.at[cpu].lost += profile->cpus.at[cpu].lost;
	}
	return true;
}

static bool add_rows(struct adding *adding)
{
	struct report *report = adding->report;
	const struct profile *profile = adding->profile;
	struct report_image_key unknown = { strings_intern(&report->strings, "[unknown]") };

	if (unknown.path == NONE || table_intern(&report->images, &unknown) == NONE ||
	    report_place(report, (struct place_key){ 0 }, 0) == NONE ||
	    report_task(report, (struct task_key){ 0 }, 0) == NONE ||
	    !twins_add(report, profile, adding->names))
		return false;
	memset(adding->events, 0xff, sizeof(adding->events));
	if (ENABLED(WAITS) && !waits_join_events(adding))
		return false;
	/* Events that were joined stay as names, for -e. */
	for (u32 id = 0; id < profile->events.len; id++) {
		u32 event = adding_event(report, profile, &profile->events.at[id]);

		if (event == NONE)
			return false;
		if (adding->events[id] == NONE)
			adding->events[id] = event;
	}
	if (ENABLED(WAITS) && !waits_find_idle(adding))
		return false;
	for (u32 id = 0; report->fields & FIELD_STACK && id < profile->stacks.len; id++)
		if (stack_node(adding, id) == NONE)
			return false;
	for (u32 id = 0; id < profile->counts.len; id++) {
		u32 count = add_count(adding, &profile->counts.at[id]);

		if (count == NONE)
			return false;
		if (ENABLED(TIMELINE) && adding->counts)
			adding->counts[id] = count;
	}
	return true;
}

static bool add_times(const struct adding *adding)
{
	struct report *report = adding->report;

	return times_take(report, adding->profile, adding->counts) &&
	       (!ENABLED(FORMAT_OPBOX) || !report->extract ||
		extract_add(report, adding->profile, adding->names, adding->counts,
			    adding->events));
}

int report_add(struct report *report, struct profile *profile, const char *origin, struct err *err)
{
	struct adding adding = {
		.report = report,
		.profile = profile,
		.names = symbolizer_name_frames(report->symbolizer, profile, err),
		/* The summary of waits names their callers. */
		.keeps_paths = report->fields & FIELD_STACK &&
			       (!report->sums_callers ||
				(ENABLED(WAITS) && profile_wait_event(profile) != NONE)),
	};
	bool takes_times = ENABLED(TIMELINE) && (profile->timeline.records.len || report->extract);
	u32 nodes = adding.keeps_paths ? profile->stacks.len : profile->frames.len;
	size_t ids = (size_t)profile->frames.len + nodes + profile->contexts.len +
		     (takes_times ? profile->counts.len : 0);
	bool added = false;

	if (!adding.names)
		return -1;
	adding.places = sys_alloc((ids + 1) * sizeof(u32));
	if (adding.places) {
		adding.nodes = adding.places + profile->frames.len;
		adding.tasks = adding.nodes + nodes;
		adding.counts = takes_times ? adding.tasks + profile->contexts.len : NULL;
		added = add_rows(&adding) && add_run(report, profile, origin) &&
			(!ENABLED(TIMELINE) || add_times(&adding));
	}
	sys_free(adding.places);
	sys_free(adding.is_idle);
	return added && !headroom_ran_out() ? 0 : err_memory(err);
}

int report_add_file(struct report *report, const char *path, struct err *err)
{
	struct profile profile = { 0 };
	int rc = store_read(&profile, path, err);

	if (!rc)
		rc = report_add(report, &profile, path, err);
	profile_free(&profile);
	return rc;
}
