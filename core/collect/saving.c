#include "core/collect/saving.h"

#include "core/source/waits/waits.h"
#include "core/sys/clock.h"

#define DEFAULT_FLUSH_NS (2 * SECOND)
#define DEFAULT_MAX_MEMORY (16 << 20)
#define FOLD_AT_THREADS 4096
#define MOST_OWED_TIMES (64 << 10)
#define RETRY_NS SECOND
#define NEAR_END_NS (5 * SECOND)
/* A pass over kallsyms is dear, so it waits for many samples, and ends just before a write. */
#define KERNEL_NAMES_AFTER_NS (DEFAULT_FLUSH_NS * 2 / 3)

static u64 work_done(const struct segment *segment)
{
	const struct profile *profile = &segment->profile;

	return profile->samples - profile->idle_task_samples + profile->findings.changes +
	       segment->news + profile->names.len;
}

void saving_note_write(struct collector *collector)
{
	collector->written_ns = sys_now();
	if (!collector->segment.write_error)
		collector->written_work = work_done(&collector->segment);
}

int saving_write(struct collector *collector, enum store_step step, struct err *err)
{
	int rc = segment_write(&collector->segment, step, err);

	saving_note_write(collector);
	return rc;
}

u64 saving_due_ns(const struct collector *collector)
{
	u64 interval =
		collector->request->flush_ns ? collector->request->flush_ns : DEFAULT_FLUSH_NS;

	if (!collector->segment.store || collector->written_work == work_done(&collector->segment))
		return ~0ULL;
	return collector->written_ns + interval - interval / 16; /* the write takes time too */
}

static bool is_alive(void *tasks, i32 tid)
{
	return tasks_is_alive(tasks, tid);
}

/* Short waits are held by ids that are about to change. */
static void flush_waits(struct collector *collector)
{
	if (ENABLED(WAITS) && sink_waits(collector->sink))
		waits_flush(sink_waits(collector->sink), 0);
}

static void fold_threads(struct collector *collector)
{
	struct profile *profile = &collector->segment.profile;
	struct err err;

	flush_waits(collector);
	if (saving_write(collector, STORE_APPEND, &err))
		return;
	if (store_fold_threads(collector->segment.store, profile, is_alive,
			       sink_tasks(collector->sink)))
		saving_write(collector, STORE_APPEND, &err);
	collector->threads_after_fold = profile->threads.len;
}

static void start_afresh(struct collector *collector, u64 cap)
{
	struct err err;
	int rc;

	flush_waits(collector);
	rc = segment_close(&collector->segment, SEGMENT_SPILL, NULL, &err);
	saving_note_write(collector);
	if (rc)
		return;
	collector->threads_after_fold = 0;
	if (!collector->segment.dropped)
		finding_set(
			&collector->segment.profile.findings, FINDING_MEMORY_LIMIT, SEVERITY_NOTE,
			"A larger --max-memory gives a smaller file.",
			"The counts filled %llu KiB of memory and were written out; none was lost.",
			cap >> 10);
}

/* Tables grow by half at a time, so this much may become the whole cap in one step. */
static bool memory_is_short(const struct collector *collector, u64 cap)
{
	return sink_bytes(collector->sink) > cap / 3 * 2 &&
	       profile_bytes(&collector->segment.profile) > cap / 4;
}

/* Whoever gives --flush wants few writes, and gets them at the price of memory. */
static bool times_pile_up(const struct collector *collector)
{
	return ENABLED(TIMELINE) && !collector->request->flush_ns &&
	       store_owed_times(collector->segment.store) > MOST_OWED_TIMES;
}

/* The end takes a pass anyway, so one just before it would double the cost of a short run. */
static bool wants_kernel_names(const struct collector *collector, u64 now)
{
	const struct target *target = &collector->target;

	return now >= collector->written_ns + KERNEL_NAMES_AFTER_NS &&
	       !(target->duration_ns && target->ends_ns < now + NEAR_END_NS);
}

void saving_keep_up(struct collector *collector, u64 now)
{
	u64 cap = collector->request->max_memory ? collector->request->max_memory
						 : DEFAULT_MAX_MEMORY;
	bool may_write = !collector->segment.write_error || now >= collector->written_ns + RETRY_NS;
	bool owes_names;
	struct err err;

	if (!collector->segment.store)
		return;
	owes_names = image_set_name_ahead(sink_images(collector->sink),
					  wants_kernel_names(collector, now));
	if (may_write) {
		if (collector->segment.profile.threads.len >
		    FOLD_AT_THREADS + 2 * collector->threads_after_fold)
			fold_threads(collector);
		else if (memory_is_short(collector, cap))
			start_afresh(collector, cap);
		else if (now >= saving_due_ns(collector) || times_pile_up(collector) || owes_names)
			saving_write(collector, STORE_APPEND, &err);
	}
	collector->segment.starved =
		collector->segment.write_error && memory_is_short(collector, cap);
}
