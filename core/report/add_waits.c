//build: WAITS
/* What is special about adding a profile's waits to a report. */

#include "core/base/text.h"
#include "core/report/adding.h"
#include "core/sys/clock.h"
#include "core/sys/memory.h"

/* A thread did work if it has this part of its own life, or of the busiest thread's work. */
#define PARTS_OF_LIFE 200
#define PARTS_OF_BUSIEST 10
#define LEAST_WORK_NS (5 * MILLISECOND)

bool waits_join_events(struct adding *adding)
{
	const struct profile *profile = adding->profile;
	u32 waiting = profile_wait_event(profile), clock = profile_clock_event(profile);
	struct profile_event wall;

	if (!adding->report->joins_waits || waiting == NONE || clock == NONE)
		return true;
	wall = profile->events.at[clock];
	wall.flags = EVENT_WALL_TIME;
	TEXT_COPY(wall.name, WALL_EVENT_NAME);
	adding->events[clock] = adding->events[waiting] =
		adding_event(adding->report, profile, &wall);
	return adding->events[clock] != NONE;
}

struct effort {
	u64 life_ns, work_ns;
	u64 caused_ns; /* of the waits of others */
};

static void sum_efforts(const struct profile *profile, struct effort *efforts)
{
	u32 clock = profile_clock_event(profile);

	vec_each(&profile->counts, count) {
		const struct context_key *where = &profile->contexts.at[count->key.context].key;
		const struct wait_key *wait = profile_wait_of(profile, count->key.context);

		if (!wait && where->event != clock)
			continue;
		efforts[where->thread].life_ns += count->weight;
		if (!wait || wait->state == STATE_IO)
			efforts[where->thread].work_ns += count->weight;
		if (wait && wait->culprit != NONE && wait->culprit != where->thread)
			efforts[wait->culprit].caused_ns += count->weight;
	}
}

static void mark_idle(struct adding *adding, const struct effort *efforts)
{
	const struct profile *profile = adding->profile;
	u64 busiest_ns = 0;

	for (u32 id = 0; id < profile->threads.len; id++)
		if (profile->threads.at[id].key.pid)
			busiest_ns = MAX(busiest_ns, efforts[id].work_ns);
	for (u32 id = 0; id < profile->threads.len && busiest_ns >= LEAST_WORK_NS; id++) {
		const struct effort *effort = &efforts[id];

		adding->is_idle[id] = effort->work_ns < effort->life_ns / PARTS_OF_LIFE &&
				      effort->work_ns < busiest_ns / PARTS_OF_BUSIEST &&
				      effort->caused_ns < effort->life_ns / PARTS_OF_BUSIEST;
	}
}

bool waits_find_idle(struct adding *adding)
{
	static const struct profile_event aside = { EVENT_WALL_TIME | EVENT_IS_SET_ASIDE,
						    .name = "idle" };
	const struct profile *profile = adding->profile;
	struct effort *efforts;

	adding->report->has_waits |= profile_wait_event(profile) != NONE;
	vec_each(&profile->waits, wait)
		adding->report->knows_wakers |=
			wait->key.waker_kind >= WAKER_THREAD && wait->key.waker_kind <= WAKER_TIMER;
	if (!adding->report->sets_idle_aside || profile_wait_event(profile) == NONE)
		return true;
	adding->idle_event = adding_event(adding->report, profile, &aside);
	adding->is_idle = sys_alloc(profile->threads.len);
	efforts = sys_alloc(profile->threads.len * sizeof(*efforts));
	if (efforts && adding->is_idle) {
		sum_efforts(profile, efforts);
		mark_idle(adding, efforts);
	}
	sys_free(efforts);
	return efforts && adding->is_idle && adding->idle_event != NONE;
}

static bool is_in_kernel(const struct profile *profile, u32 stack)
{
	u32 image = profile->frames.at[profile->stacks.at[stack].key.frame].key.image;

	return profile->images.at[image].key.kind == IMAGE_KERNEL;
}

static bool is_in_scheduler(const struct adding *adding, u32 stack)
{
	u32 frame = adding->profile->stacks.at[stack].key.frame;
	const char *name = symbolizer_text(adding->report->symbolizer, adding->names[frame].name);

	return strstr(name, "schedule") || strstr(name, "sched_switch");
}

/* Every wait ends in the scheduler, so a row is the user code that called, if there is any. */
u32 waits_shown_stack(const struct adding *adding, u32 stack)
{
	const struct profile *profile = adding->profile;
	u32 outer = stack;

	while (outer != NONE && is_in_kernel(profile, outer))
		outer = profile->stacks.at[outer].key.caller;
	if (outer != NONE && !(adding->report->fields & FIELD_WAIT_KERNEL))
		return outer;
	while (stack != outer && profile->stacks.at[stack].key.caller != NONE &&
	       is_in_scheduler(adding, stack))
		stack = profile->stacks.at[stack].key.caller;
	return stack;
}

/* For what has no stack: a frame that reads [NAME]. */
static u32 node_named(struct report *report, const char *name)
{
	struct report_image_key image = { .kind = IMAGE_UNKNOWN };
	struct place_key place = { 0 };
	struct node_key node = { NONE };
	char path[128];

	TEXT_FORMAT(path, *name == '[' ? "%s" : "[%s]", name);
	for (char *at = path; (at = strchr(at, '/'));)
		*at = ':';
	image.path = strings_intern(&report->strings, path);
	place.image = image.path == NONE ? NONE : table_intern(&report->images, &image);
	node.place = report_place(report, place, report->fields);
	return node.place == NONE ? NONE : tree_intern(&report->nodes, &node);
}

static u32 node_of_cause(const struct adding *adding, const struct wait_key *wait, u32 stack)
{
	const struct profile *profile = adding->profile;

	if (wait->cause_stack != NONE)
		return adding_node(adding, waits_shown_stack(adding, wait->cause_stack));
	if (wait->culprit != NONE)
		return node_named(
			adding->report,
			profile_text(profile, profile->threads.at[wait->culprit].key.name));
	return wait->state == STATE_RUNNABLE ? node_named(adding->report, "other threads")
					     : adding_node(adding, stack);
}

static void sample_of_waker(struct report_sample *sample, const struct profile *profile,
			    const struct wait_key *wait)
{
	static const char *const names[WAKER_KINDS] = {
		[WAKER_UNKNOWN] = "[unknown]", [WAKER_INTERRUPT] = "[interrupt]",
		[WAKER_TIMER] = "[timer]",     [WAKER_SCHEDULER] = "[scheduler]",
		[WAKER_NOT_YET] = "[not yet]",
	};

	if (wait->waker_kind == WAKER_THREAD) {
		sample_of_thread(sample, profile, wait->waker);
		return;
	}
	sample->program = "";
	sample->process = sample->thread = names[wait->waker_kind];
	sample->pid = sample->tid = FOLDED_ID;
}

bool waits_place(const struct adding *adding, const struct wait_key *wait, u32 stack,
		 struct report_sample *sample, struct report_count_key *key)
{
	unsigned fields = adding->report->fields;

	if (fields & FIELD_WAKER)
		sample_of_waker(sample, adding->profile, wait);
	else if (fields & FIELD_BLAME && wait->culprit != NONE)
		sample_of_thread(sample, adding->profile, wait->culprit);
	key->node = fields & FIELD_BLAME ? node_of_cause(adding, wait, stack)
					 : adding_node(adding, stack);
	if (fields & FIELD_CAUSE)
		key->cause = node_of_cause(adding, wait, stack) + 1;
	return key->cause || !(fields & FIELD_CAUSE);
}
