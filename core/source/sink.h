#pragma once

/* Where every source puts its samples and its news of tasks. It turns samples into records. */

#include "core/store/segment.h"
#include "core/unwind/unwind.h"

struct sink;
struct waits;

/* segment->profile.run.isa must be set. `foreign` is for another machine's recording. */
struct sink *sink_new(struct segment *segment, enum unwind_mode unwind, bool foreign,
		      struct err *err);
void sink_free(struct sink *sink); /* takes NULL */
/* From now on it has an account of waits, for the source to fill: see waits/waits.h. */
int sink_record_waits(struct sink *sink, bool foreign, struct err *err);
struct waits *sink_waits(const struct sink *sink); /* or NULL */
size_t sink_bytes(const struct sink *sink);
/* The segment has begun anew, so what the sink has tallied for its findings does too. */
void sink_begin_segment(struct sink *sink);

/* What a source should put in each sample. */
struct unwind_needs sink_needs(const struct sink *sink);
bool sink_wants_stacks(const struct sink *sink);
/* For a source that fits its copy of the stack to the program: see unwind.h. */
struct stack_use sink_take_stack_use(struct sink *sink);
void sink_limit_copy(struct sink *sink, const struct copy_limit *limit);
/* The id that samples of this event carry, or NONE. */
u32 sink_event(struct sink *sink, const char *name, u32 flags, u64 period);

void sink_sample(struct sink *sink, const struct sample *sample);
/* The sample's thread, or threads or children of its process that ended before they were seen. */
enum whose_work { WORK_OF_THREAD, WORK_OF_ITS_THREADS, WORK_OF_ITS_CHILDREN };
/* Work with no known place in the code, as the number of samples that it is worth. */
void sink_unplaced(struct sink *sink, const struct sample *sample, u32 samples,
		   enum whose_work whose);
void sink_lost(struct sink *sink, u32 cpu, u64 samples);
void sink_throttled(struct sink *sink);
/* Adds to the time for which this CPU was watched, or takes some of it back. */
void sink_cover(struct sink *sink, u32 cpu, i64 ns);
/* The samples that follow may have been taken up to this long before their times. */
void sink_time_grain(struct sink *sink, u64 ns);
/* These two take the news of tasks and of code. */
struct tasks *sink_tasks(const struct sink *sink);
struct image_set *sink_images(const struct sink *sink);

/* The present segment's. A finding ends with its segment unless it is kept. */
struct findings *sink_findings(const struct sink *sink);
void sink_keep_finding(struct sink *sink, enum finding_code code);
/* Keeps those that were added since there were `count` of them. */
void sink_keep_findings_since(struct sink *sink, u32 count);

struct sink_totals {
	u64 busy_samples; /* outside the idle task */
	u64 duration_ns;
};

struct sink_totals sink_totals(const struct sink *sink); /* of the present segment */
/* Sets samples-lost, throttled, memory-limit and stacks-cut from the counts so far. */
void sink_judge(const struct sink *sink);
