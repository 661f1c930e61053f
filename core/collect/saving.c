#include "core/collect/saving.h"

#include "core/sys/clock.h"

#define DEFAULT_FLUSH_NS (2 * SECOND)
#define DEFAULT_MAX_MEMORY (16 << 20)
#define FOLD_AT_THREADS 4096
#define RETRY_NS SECOND

static u64 work_done(const struct profile *profile)
{
	return profile->samples - profile->idle_task_samples + profile->findings.changes;
}

static void note_trouble(struct collector *collector, const struct err *err)
{
	struct findings *findings = &collector->profile.findings;

	collector->write_failed = true;
	if (err->code == -EPIPE) {
		collector->ended = true; /* the stream's reader is gone for good */
	} else if (err->code == -EFBIG) {
		collector->ended = true;
		finding_set(findings, FINDING_DISK_FULL, SEVERITY_WARNING,
			    "Raise --max-size, or use 'opbox start --rotate'.",
			    "The profile is full, so the recording ended early.");
	} else {
		finding_set(findings, FINDING_DISK_FULL, SEVERITY_WARNING,
			    "Make room; until then the counts stay in memory.",
			    "The profile could not be written for a time: %s.",
			    strerror(-err->code));
	}
}

int saving_write(struct collector *collector, enum store_step step, struct err *err)
{
	collector->written_ns = sys_now();
	/* Without a file, the caller decides how often kallsyms is worth a pass. */
	image_set_save_names(collector->sink.images, collector->store && step != STORE_APPEND);
	if (collector->store && store_write(collector->store, &collector->profile, step, err)) {
		note_trouble(collector, err);
		return -1;
	}
	collector->write_failed = false;
	collector->written_work = work_done(&collector->profile);
	return 0;
}

u64 saving_due_ns(const struct collector *collector)
{
	u64 interval =
		collector->request->flush_ns ? collector->request->flush_ns : DEFAULT_FLUSH_NS;

	if (!collector->store || collector->written_work == work_done(&collector->profile))
		return ~0ULL;
	return collector->written_ns + interval - interval / 16; /* the write takes time too */
}

static bool is_alive(void *tasks, i32 tid)
{
	return tasks_is_alive(tasks, tid);
}

static void fold_threads(struct collector *collector)
{
	struct profile *profile = &collector->profile;
	struct err err;

	if (saving_write(collector, STORE_APPEND, &err))
		return;
	if (profile_fold_threads(profile, is_alive, collector->sink.tasks))
		saving_write(collector, STORE_APPEND, &err);
	collector->threads_after_fold = profile->threads.len;
}

static void start_afresh(struct collector *collector, u64 cap)
{
	struct err err;

	if (saving_write(collector, STORE_SYNC, &err))
		return;
	profile_forget(&collector->profile);
	collector->threads_after_fold = 0;
	if (!collector->sink.dropped)
		finding_set(
			&collector->profile.findings, FINDING_MEMORY_LIMIT, SEVERITY_NOTE,
			"A larger --max-memory gives a smaller file.",
			"The counts filled %llu KiB of memory and were written out; none was lost.",
			cap >> 10);
}

/* Tables grow by half at a time, so this much may become the whole cap in one step. */
static bool memory_is_short(const struct collector *collector, u64 cap)
{
	return sink_bytes(&collector->sink) > cap / 3 * 2 &&
	       profile_bytes(&collector->profile) > cap / 4;
}

void saving_keep_up(struct collector *collector, u64 now)
{
	u64 cap = collector->request->max_memory ? collector->request->max_memory
						 : DEFAULT_MAX_MEMORY;
	bool may_write = !collector->write_failed || now >= collector->written_ns + RETRY_NS;
	struct err err;

	if (!collector->store)
		return;
	if (may_write) {
		if (collector->profile.threads.len >
		    FOLD_AT_THREADS + 2 * collector->threads_after_fold)
			fold_threads(collector);
		else if (memory_is_short(collector, cap))
			start_afresh(collector, cap);
		else if (now >= saving_due_ns(collector))
			saving_write(collector, STORE_APPEND, &err);
	}
	collector->sink.full = collector->write_failed && memory_is_short(collector, cap);
}
