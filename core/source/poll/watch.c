//build: SOURCE_POLL

#include "core/source/poll/watch.h"

#include "core/base/parse.h"
#include "core/source/waits/waits.h"
#include "core/sys/clock.h"
#include "core/sys/process.h"

#define MAX_PROBED_IDS 128
#define SCAN_EVERY SECOND
#define MAPPINGS_COST_SHARE 40
#define BLIND_SCAN_EVERY (50 * MILLISECOND)

bool watch_read_runtime(const struct watch *watch, struct watched *thread,
			const struct proc_stat *stat, u64 *ns)
{
	struct books books = { 0 };

	if (watch->has_fine_runtime && !proc_read_books(thread->pid, thread->key, &books))
		return false;
	*ns = watch->has_fine_runtime ? books.ran_ns : proc_ticks_ns(stat);
	thread->arrivals = books.arrivals;
	return true;
}

static void begin_waits(const struct watch *watch, const struct watched *thread)
{
	struct waits *waits = sink_waits(watch->source->sink);

	if (ENABLED(WAITS) && waits)
		waits_add_thread(waits, thread->pid, thread->key, sys_now(), watch->started);
}

void watch_note_changes(struct watch *watch, struct watched *thread, const struct proc_stat *stat)
{
	struct tasks *tasks = sink_tasks(watch->source->sink);
	u64 layout = stat->field[STAT_CODE_START] + 3 * stat->field[STAT_CODE_END] +
		     5 * stat->field[STAT_STACK_START];
	u32 name_hash = 1;

	for (const char *at = stat->name; *at; at++)
		name_hash = name_hash * 131 + (u8)*at;
	if (proc_is_dead(stat))
		return;
	if (thread->key == thread->pid && layout != thread->layout &&
	    (thread->layout || stat->field[STAT_THREADS] == 1 ||
	     thread->pid == watch->source->target->command_pid)) {
		/* A new process is treated alike, as it may have the pid of one that is gone. */
		tasks_rename(tasks, thread->pid, thread->pid, stat->name, true);
		tasks_scan(tasks, thread->pid);
		begin_waits(watch, thread);
	} else if (name_hash != thread->name_hash) {
		tasks_rename(tasks, thread->pid, thread->key, stat->name, false);
	}
	thread->layout = layout;
	thread->name_hash = name_hash;
}

/* No new code runs without a page fault. */
void watch_check_mappings(struct watch *watch, struct watched *thread, const struct proc_stat *stat)
{
	u64 faults = stat->field[STAT_MINOR_FAULTS] + stat->field[STAT_MAJOR_FAULTS], own_ns;

	if (faults == thread->faults || sys_now() < watch->next_mappings_ns)
		return;
	own_ns = sys_clock(CLOCK_THREAD_CPUTIME_ID);
	tasks_scan(sink_tasks(watch->source->sink), thread->pid);
	own_ns = sys_clock(CLOCK_THREAD_CPUTIME_ID) - own_ns;
	thread->faults = faults;
	watch->next_mappings_ns = sys_now() + own_ns * MAPPINGS_COST_SHARE;
}

static bool is_watched(const struct watch *watch, i32 tid)
{
	return table_find(&watch->threads, &tid) != NONE;
}

/* A new thread must not be taken for one of the program that its process ran before. */
static void note_exec(struct watch *watch, i32 pid)
{
	u32 row = table_find(&watch->threads, &pid);
	struct proc_stat stat;

	if (row != NONE && !proc_read_stat(pid, pid, &stat))
		watch_note_changes(watch, &watch->threads.at[row], &stat);
}

static int add_thread(struct watch *watch, i32 pid, i32 tid)
{
	const struct target *target = watch->source->target;
	struct proc_stat stat;
	struct watched *thread;
	u32 row;

	if (is_watched(watch, tid) || proc_read_stat(pid, tid, &stat) ||
	    watch_is_over(pid, tid, &stat))
		return 0;
	row = table_intern(&watch->threads, &tid);
	if (row == NONE)
		return -ENOMEM;
	thread = &watch->threads.at[row];
	thread->pid = pid;
	thread->parent = (i32)stat.field[STAT_PARENT];
	thread->start_time = stat.field[STAT_START_TIME];
	thread->cpu = (u32)stat.field[STAT_CPU];
	if (!watch->started)
		watch_read_runtime(watch, thread, &stat, &thread->runtime_ns);
	if (watch->started || stat.state == 'R' || pid == target->command_pid)
		thread->active_ns = sys_now();
	if (watch->started && tid != pid)
		note_exec(watch, pid);
	/* Until its exec, a command is a copy of opbox. */
	if (ENABLED(WAITS) && sink_waits(watch->source->sink) &&
	    !(target->command_held && pid == target->command_pid)) {
		watch_note_changes(watch, thread, &stat);
		begin_waits(watch, thread);
	}
	return 0;
}

static bool belongs(const struct watch *watch, i32 pid)
{
	struct proc_stat stat;

	if (watch->source->target->system || is_watched(watch, pid))
		return true;
	return pid != sys_pid() && !proc_read_stat(pid, pid, &stat) &&
	       stat.field[STAT_START_TIME] >= watch->start_time &&
	       (is_watched(watch, (i32)stat.field[STAT_PARENT]) ||
		target_has_orphan(watch->source->target, pid));
}

static int scan(struct watch *watch)
{
	struct dir processes, threads;
	int rc = proc_open_ids(&processes, 0);

	for (i32 pid; (pid = proc_next_id(&processes));) {
		if (!belongs(watch, pid))
			continue;
		proc_open_ids(&threads, pid);
		for (i32 tid; (tid = proc_next_id(&threads));)
			if (add_thread(watch, pid, tid) < 0)
				rc = -ENOMEM;
	}
	return rc;
}

/* /proc/loadavg ends in "RUNNABLE/ALL NEWEST_ID". Returns the last, or 0. */
static i32 read_load(struct watch *watch)
{
	char text[96];
	const char *at;
	u64 runnable = 0, all, newest = 0;

	file_read_text(text, sizeof(text), "/proc/loadavg");
	at = strchr(text, '/');
	while (at && at > text && at[-1] != ' ')
		at--;
	if (at && scan_u64(&at, 10, &runnable) && *at++ && scan_u64(&at, 10, &all))
		scan_u64(&at, 10, &newest);
	watch->runnable = (u32)runnable;
	return (i32)newest;
}

/*
 * Ids are given out in order, so new tasks are found by trying the new ids. Each is tried at two
 * looks, as a task shows in /proc a moment after it has its id. A full scan finds any others.
 */
void watch_discover(struct watch *watch, u64 now)
{
	i32 newest = read_load(watch), from = watch->newest_ids[0];
	bool probe = newest && newest >= from && newest - from <= MAX_PROBED_IDS;

	watch->births += (u32)MAX(newest - watch->newest_ids[1], 0);
	watch->newest_ids[0] = watch->newest_ids[1];
	watch->newest_ids[1] = newest;
	if (!watch->source->target->follow)
		return;
	for (i32 tid = from + 1; probe && tid <= newest; tid++) {
		i32 pid = is_watched(watch, tid) ? 0 : (i32)proc_status_number(tid, "Tgid:", 10);

		if (pid > 0 && belongs(watch, pid))
			add_thread(watch, pid, tid);
	}
	if (now + (probe ? 0 : SCAN_EVERY - BLIND_SCAN_EVERY) < watch->next_scan_ns ||
	    (newest && newest == watch->scanned_id))
		return;
	scan(watch);
	watch->scanned_id = newest;
	watch->next_scan_ns = now + SCAN_EVERY + 20 * (sys_now() - now);
}

int watch_open(struct watch *watch)
{
	const struct target *target = watch->source->target;
	struct proc_stat self;
	int rc = proc_read_stat(sys_pid(), sys_pid(), &self);

	if (rc < 0)
		return rc;
	watch->start_time = self.field[STAT_START_TIME];
	watch->has_fine_runtime = proc_books_are_fine();
	watch->newest_ids[0] = watch->newest_ids[1] = read_load(watch);
	vec_each(&target->threads, thread)
		if ((rc = add_thread(watch, thread->pid, thread->tid)) < 0)
			return rc;
	if (target->follow)
		rc = scan(watch);
	watch->started = true;
	return rc;
}
