#include "core/source/sink.h"

#include "core/source/harm.h"
#include "core/source/waits/waits.h"
#include "core/sys/memory.h"
#include "core/sys/process.h"

#define KNOWN_CONTEXTS (ENABLED(FAST_SAMPLE_PATH) ? 16 : 1)
#define KNOWN_LEAVES (ENABLED(FAST_SAMPLE_PATH) ? 1024 : 1)

/* What earlier samples led to. Each holds for as long as the tasks' epoch. */
struct known_context {
	u32 epoch, cpu, event, context;
	i32 tid;
	struct process *process;
};

struct known_leaf {
	u64 ip;
	u32 epoch, stack;
	const struct process *process;
};

struct sink {
	struct segment *segment;
	struct image_set *images;
	struct tasks *tasks;
	struct unwinder *unwinder;
	struct waits *waits; /* or NULL */
	i32 self;
	struct known_context contexts[KNOWN_CONTEXTS];
	struct known_leaf leaves[KNOWN_LEAVES];
};

static void add_names(void *user, bool thorough)
{
	const struct sink *sink = user;

	image_set_save_names(sink->images, thorough);
}

static void carry_over(void *sink)
{
	if (ENABLED(WAITS))
		waits_carry_over(sink_waits(sink));
}

struct sink *sink_new(struct segment *segment, enum unwind_mode unwind, bool foreign,
		      struct err *err)
{
	struct profile *profile = &segment->profile;
	struct sink *sink = sys_alloc(sizeof(*sink));

	if (sink) {
		sink->segment = segment;
		sink->self = foreign ? 0 : sys_pid();
		sink->images = image_set_new(profile, foreign);
		sink->tasks = sink->images ? tasks_new(profile, sink->images, foreign) : NULL;
	}
	if (sink && sink->tasks)
		sink->unwinder = unwinder_new(profile, sink->images, unwind, err);
	else
		err_memory(err);
	if (!sink || !sink->unwinder) {
		if (ENABLED(FEATURE_CLEAN_UP))
			sink_free(sink);
		return NULL;
	}
	profile->run.has_stacks = unwind != UNWIND_NONE;
	segment->add_names = foreign ? NULL : add_names;
	segment->user = sink;
	return sink;
}

int sink_record_waits(struct sink *sink, bool foreign, struct err *err)
{
	if (ENABLED(WAITS)) {
		sink->waits = waits_new(sink->segment, sink->tasks, sink->unwinder, foreign);
		sink->segment->carry_over = sink->waits ? carry_over : NULL;
	}
	return sink->waits ? 0 : err_memory(err);
}

struct waits *sink_waits(const struct sink *sink)
{
	return ENABLED(WAITS) ? sink->waits : NULL;
}

void sink_free(struct sink *sink)
{
	if (!sink)
		return;
	sink->segment->add_names = NULL;
	if (ENABLED(WAITS) && sink->waits) {
		sink->segment->carry_over = NULL;
		waits_free(sink->waits);
	}
	if (sink->unwinder)
		unwinder_free(sink->unwinder);
	if (sink->tasks)
		tasks_free(sink->tasks);
	if (sink->images)
		image_set_free(sink->images);
	sys_free(sink);
}

size_t sink_bytes(const struct sink *sink)
{
	return profile_bytes(&sink->segment->profile) + image_set_bytes(sink->images) +
	       tasks_bytes(sink->tasks) + unwinder_bytes(sink->unwinder) +
	       (ENABLED(WAITS) && sink->waits ? waits_bytes(sink->waits) : 0);
}

void sink_begin_segment(struct sink *sink)
{
	unwinder_begin_segment(sink->unwinder);
}

struct unwind_needs sink_needs(const struct sink *sink)
{
	return unwinder_needs(sink->unwinder);
}

struct stack_use sink_take_stack_use(struct sink *sink)
{
	return unwinder_take_use(sink->unwinder);
}

void sink_limit_copy(struct sink *sink, const struct copy_limit *limit)
{
	unwinder_limit_copy(sink->unwinder, limit);
}

bool sink_wants_stacks(const struct sink *sink)
{
	return sink->segment->profile.run.has_stacks;
}

u32 sink_event(struct sink *sink, const char *name, u32 flags, u64 period)
{
	return profile_event(&sink->segment->profile, name, flags, period);
}

/* A row that stands for all such threads, as one does for those that were folded. */
static u32 thread_for_unseen(struct profile *profile, u32 thread, enum whose_work whose)
{
	struct thread_key key = profile->threads.at[thread].key;

	key.tid = FOLDED_ID;
	key.name = profile_string(profile, "[brief]");
	if (whose == WORK_OF_ITS_CHILDREN)
		key = (struct thread_key){
			.pid = FOLDED_ID, .tid = FOLDED_ID, .process = key.name, .name = key.name
		};
	return profile_thread(profile, &key);
}

static inline struct known_context *context_slot(struct sink *sink, const struct sample *sample)
{
	return &sink->contexts[((u32)sample->tid + sample->cpu + sample->event * 7) %
			       KNOWN_CONTEXTS];
}

static inline bool is_context_of(const struct known_context *known, const struct sink *sink,
				 const struct sample *sample)
{
	return known->epoch == tasks_epoch(sink->tasks) && known->tid == sample->tid &&
	       known->cpu == sample->cpu && known->event == sample->event;
}

static inline struct known_leaf *leaf_slot(struct sink *sink, const struct sample *sample)
{
	return &sink->leaves[((u32)sample->ip * 0x9e3779b1U >> 20) % KNOWN_LEAVES];
}

/* To unwind the collector's own samples would make more of them. */
static inline bool wants_leaf_only(const struct sink *sink, const struct sample *sample)
{
	return !sink_wants_stacks(sink) || !sample->pid || sample->pid == sink->self;
}

static const struct known_context *find_context(struct sink *sink, const struct sample *sample,
						enum whose_work whose)
{
	struct known_context *known = context_slot(sink, sample);
	struct profile *profile = &sink->segment->profile;
	u32 thread;

	if (ENABLED(FAST_SAMPLE_PATH) && is_context_of(known, sink, sample) &&
	    whose == WORK_OF_THREAD)
		return known;
	thread = tasks_thread(sink->tasks, sample->pid, sample->tid, &known->process);
	if (ENABLED(SOURCE_POLL) && whose != WORK_OF_THREAD && thread != NONE)
		thread = thread_for_unseen(profile, thread, whose);
	known->context = profile_context(profile, thread, sample->cpu, sample->event);
	if (ENABLED(FAST_SAMPLE_PATH)) {
		/* Threads that have ended share an id. */
		known->epoch =
			tasks_epoch(sink->tasks) -
			(whose != WORK_OF_THREAD || known->context == NONE || sample->tid < 0);
		known->tid = sample->tid;
		known->cpu = sample->cpu;
		known->event = sample->event;
	}
	return known;
}

static bool is_in_a_file(struct process *process, u64 address)
{
	const struct mapping *mapping = process_mapping(process, address);

	return mapping && !image_may_be_generated(mapping->image);
}

static u32 find_stack(struct sink *sink, const struct known_context *context,
		      const struct sample *sample)
{
	struct process *process = context->process;
	u32 stack;

	if (!sample->in_kernel)
		process_expect(process, sample->ip);
	if (!wants_leaf_only(sink, sample))
		return unwind_sample(sink->unwinder, process, sample);
	stack = unwind_leaf(sink->unwinder, process, sample);
	if (ENABLED(FAST_SAMPLE_PATH) && stack != NONE &&
	    context->epoch == tasks_epoch(sink->tasks) &&
	    (sample->in_kernel || is_in_a_file(process, sample->ip)))
		*leaf_slot(sink, sample) =
			(struct known_leaf){ sample->ip, context->epoch, stack, process };
	return stack;
}

/* False when memory has run out. */
static bool make_record(struct sink *sink, const struct sample *sample, bool placed,
			enum whose_work whose, struct record *record)
{
	const struct known_context *context = find_context(sink, sample, whose);

	record->context = context->context;
	record->stack = placed ? find_stack(sink, context, sample) : NONE;
	return record->context != NONE && (!placed || record->stack != NONE);
}

static void take(struct sink *sink, const struct sample *sample, bool placed, u32 samples,
		 enum whose_work whose)
{
	struct record record = { .time_ns = sample->time_ns,
				 .weight = sample->weight,
				 .samples = samples };

	if (sink->segment->starved || !make_record(sink, sample, placed, whose, &record)) {
		segment_drop(sink->segment, sample->cpu, samples);
		return;
	}
	if (ENABLED(WAITS) && sink->waits && whose == WORK_OF_THREAD)
		waits_note_sample(sink->waits, sample, &record);
	segment_add(sink->segment, &record);
}

/* Without stacks, nearly every sample repeats the thread and the address of an earlier one. */
static inline bool take_repeat(struct sink *sink, const struct sample *sample)
{
	const struct known_context *context = context_slot(sink, sample);
	const struct known_leaf *leaf = leaf_slot(sink, sample);

	if (!is_context_of(context, sink, sample) || leaf->ip != sample->ip ||
	    leaf->epoch != context->epoch || leaf->process != context->process ||
	    sink->segment->starved || sink_waits(sink))
		return false;
	segment_add(sink->segment, &(struct record){ .time_ns = sample->time_ns,
						     .weight = sample->weight,
						     .samples = 1,
						     .context = context->context,
						     .stack = leaf->stack });
	return true;
}

void sink_sample(struct sink *sink, const struct sample *sample)
{
	u32 flags = sink->segment->profile.events.at[sample->event].flags;
	bool placed = sample->ip && !(flags & EVENT_IS_TIMING);

	if (!ENABLED(FAST_SAMPLE_PATH) || !placed || !wants_leaf_only(sink, sample) ||
	    !take_repeat(sink, sample))
		take(sink, sample, placed, 1, WORK_OF_THREAD);
}

void sink_unplaced(struct sink *sink, const struct sample *sample, u32 samples,
		   enum whose_work whose)
{
	take(sink, sample, false, samples, whose);
}

void sink_lost(struct sink *sink, u32 cpu, u64 samples)
{
	segment_lose(sink->segment, cpu, samples);
}

void sink_throttled(struct sink *sink)
{
	sink->segment->profile.run.throttled++;
}

void sink_cover(struct sink *sink, u32 cpu, i64 ns)
{
	struct profile_cpu *where = profile_cpu(&sink->segment->profile, cpu);

	if (where)
		where->covered_ns = (u64)MAX((i64)where->covered_ns + ns, 0);
}

void sink_time_grain(struct sink *sink, u64 ns)
{
	struct profile_run *run = &sink->segment->profile.run;

	run->time_grain_ns = MAX(run->time_grain_ns, ns);
}

struct tasks *sink_tasks(const struct sink *sink)
{
	return sink->tasks;
}

struct image_set *sink_images(const struct sink *sink)
{
	return sink->images;
}

struct findings *sink_findings(const struct sink *sink)
{
	return &sink->segment->profile.findings;
}

void sink_keep_finding(struct sink *sink, enum finding_code code)
{
	segment_keep_finding(sink->segment, code);
}

void sink_keep_findings_since(struct sink *sink, u32 count)
{
	const struct findings *findings = sink_findings(sink);

	for (u32 i = count; i < findings->list.len; i++)
		finding_merge(&sink->segment->lasting, &findings->list.at[i]);
}

struct sink_totals sink_totals(const struct sink *sink)
{
	const struct profile *profile = &sink->segment->profile;

	return (struct sink_totals){ profile->samples - profile->idle_task_samples,
				     profile->run.duration_ns };
}

void sink_judge(const struct sink *sink)
{
	struct profile *profile = &sink->segment->profile;
	u64 lost = profile->run.lost, throttled = profile->run.throttled;
	u64 taken = profile->samples + lost, dropped = sink->segment->dropped;
	const struct finding *earlier;

	if (lost)
		finding_set(&profile->findings, FINDING_SAMPLES_LOST, harm_of_loss(lost, taken),
			    "Lower the rate with -F, or give the collector priority with -r 1.",
			    "%llu of %llu samples were lost, as the collector fell behind.", lost,
			    taken);
	earlier = finding_of(&profile->findings, FINDING_THROTTLED);
	/* Each throttle costs the rest of a tick, so several samples. A warning stays as it is. */
	if (throttled && (!earlier || earlier->severity == SEVERITY_NOTE))
		finding_set(&profile->findings, FINDING_THROTTLED,
			    harm_of_loss(throttled * 4, taken) ? SEVERITY_WARNING : SEVERITY_NOTE,
			    "Lower the rate with -F, or raise kernel.perf_event_max_sample_rate.",
			    "The kernel paused sampling at least %llu times.", throttled);
	if (dropped)
		finding_set(&profile->findings, FINDING_MEMORY_LIMIT, harm_of_loss(dropped, taken),
			    "Free some memory and disk space.",
			    "%llu samples were dropped for lack of memory.", dropped);
	unwinder_judge(sink->unwinder, &profile->findings);
	if (ENABLED(WAITS) && sink->waits)
		waits_judge(sink->waits, &profile->findings);
}
