//build: SOURCE_OPROFILE
#include "core/source/oprofile/tasks.h"

#include <limits.h>

#include "core/base/text.h"
#include "core/sys/oprofile.h"
#include "core/sys/process.h"
#include "core/task/proc.h"

#define MAX_ANCESTORS 64
#define MAX_NEW_PIDS 256 /* looked at in one go */
#define MIN_PRUNE_AT 1024
/* Each file is given a place where no real address lies, and is mapped there whole. */
#define FILES_START (1ULL << 62)
#define FILE_BYTES (1ULL << 36)

static bool follows_children(const struct target *target)
{
	return !target->system && target->follow;
}

static struct oprofile_process *add_process(struct oprofile_tasks *tasks, i32 pid, bool in_target)
{
	u32 row = table_intern(&tasks->processes, &pid);

	if (row == NONE)
		return NULL;
	tasks->processes.at[row] = (struct oprofile_process){ pid, in_target, 0 };
	return &tasks->processes.at[row];
}

/* A new process belongs where its nearest known ancestor does. NULL if it has ended. */
static struct oprofile_process *trace_ancestry(struct oprofile_tasks *tasks, i32 pid)
{
	struct proc_stat stat;
	i32 ancestor = pid;

	if (target_has_orphan(tasks->source->target, pid))
		return add_process(tasks, pid, true);
	for (u32 i = 0; i < MAX_ANCESTORS && ancestor; i++) {
		u32 row;

		if (proc_read_stat(ancestor, ancestor, &stat))
			return NULL;
		ancestor = (i32)stat.field[STAT_PARENT];
		row = table_find(&tasks->processes, &ancestor);
		if (row != NONE)
			return add_process(tasks, pid, tasks->processes.at[row].in_target);
	}
	return add_process(tasks, pid, false);
}

int oprofile_tasks_open(struct oprofile_tasks *tasks, struct source *source, struct err *err)
{
	const struct target *target = source->target;
	bool added = true;
	struct dir dir;

	*tasks = (struct oprofile_tasks){ source, .newest_pid = (u32)proc_newest_pid() };
	if (target->system)
		return 0;
	vec_each(&target->threads, thread)
		added = added && add_process(tasks, thread->pid, true);
	proc_open_ids(&dir, 0);
	for (i32 pid; (pid = proc_next_id(&dir));) {
		if (table_find(&tasks->processes, &pid) != NONE)
			continue;
		/* After a restart, the target may have children already. */
		if (target->follow &&
		    (target->following.is_on || (target->command_pid && !target->command_held)))
			trace_ancestry(tasks, pid);
		else
			added = added && add_process(tasks, pid, false);
	}
	return added ? 0 : err_memory(err);
}

void oprofile_tasks_watch(struct oprofile_tasks *tasks)
{
	u32 newest, pid = tasks->newest_pid;

	if (!follows_children(tasks->source->target) || !(newest = (u32)proc_newest_pid()))
		return;
	if (newest - pid > MAX_NEW_PIDS) /* also when the ids have wrapped round */
		pid = newest - MIN(newest, MAX_NEW_PIDS);
	while (pid++ < newest)
		if ((i32)pid != tasks->source->target->command_pid)
			trace_ancestry(tasks, (i32)pid);
	tasks->newest_pid = newest;
}

static bool is_target_thread(const struct target *target, i32 tid)
{
	vec_each(&target->threads, thread)
		if (thread->tid == tid)
			return true;
	return false;
}

/* Where a file's offset 0 lies in the process, or 0 when it has no name or there is no memory. */
static u64 place_file(struct oprofile_tasks *tasks, const struct oprofile_sample *taken, u64 cookie)
{
	struct tasks *known = sink_tasks(tasks->source->sink);
	u32 row = table_intern(&tasks->files, &cookie);
	struct mapping_record record = { .pid = taken->pid,
					 .start = FILES_START + row * FILE_BYTES,
					 .length = FILE_BYTES };
	struct process *process;
	char path[PATH_MAX];

	if (row == NONE)
		return 0;
	tasks_thread(known, taken->pid, taken->tid, &process);
	if (process_mapping(process, record.start))
		return record.start;
	if (sys_lookup_dcookie(cookie, path, sizeof(path)) <= 0)
		return 0;
	record.path = path;
	tasks_map(known, &record);
	return record.start;
}

/* A new cookie for the program is the only sign of an exec. */
static void notice_program(struct oprofile_tasks *tasks, const struct oprofile_sample *taken)
{
	struct tasks *known = sink_tasks(tasks->source->sink);
	struct proc_stat stat;
	char path[PATH_MAX];

	if (sys_lookup_dcookie(taken->program, path, sizeof(path)) <= 0)
		return;
	if (proc_read_stat(taken->pid, taken->pid, &stat))
		text_copy(stat.name, 16, path_base(path)); /* as the kernel would have cut it */
	tasks_rename(known, taken->pid, taken->pid, stat.name, true);
	place_file(tasks, taken, taken->program);
}

static u64 address_of(struct oprofile_tasks *tasks, const struct oprofile_sample *taken, u32 index)
{
	const struct oprofile_frame *frame = &taken->frames[index];
	u64 start;

	if (!frame->cookie)
		return frame->offset;
	start = frame->offset < FILE_BYTES ? place_file(tasks, taken, frame->cookie) : 0;
	return start ? start + frame->offset : FILES_START - 1;
}

static void give_sample(struct oprofile_tasks *tasks, const struct oprofile_sample *taken,
			struct sample *sample)
{
	u64 chain[OPROFILE_MAX_FRAMES + 1] = { (u64)(taken->in_kernel ? PERF_CONTEXT_KERNEL
								      : PERF_CONTEXT_USER) };
	u32 length = 1;

	for (u32 i = 0; i < taken->depth; i++) {
		chain[length++] = address_of(tasks, taken, i);
		/* Arm's kernel traces start over, and in a lock's code even one frame further in. */
		if (taken->in_kernel && i < 3 && chain[length - 1] == chain[1])
			length = 2;
	}
	sample->ip = chain[1];
	sample->chain = chain;
	sample->chain_length = length;
	sink_sample(tasks->source->sink, sample);
	sample->chain = NULL;
}

void oprofile_tasks_sample(struct oprofile_tasks *tasks, const struct oprofile_sample *taken,
			   u32 event, u64 weight, u64 time_ns)
{
	const struct target *target = tasks->source->target;
	u32 row = table_find(&tasks->processes, &taken->pid);
	struct oprofile_process *process = row == NONE ? NULL : &tasks->processes.at[row];
	struct sample sample = { .pid = taken->pid,
				 .tid = taken->tid,
				 .cpu = taken->cpu,
				 .event = event,
				 .time_ns = time_ns,
				 .weight = weight,
				 .in_kernel = taken->in_kernel };

	if (!target->system &&
	    (!taken->pid || (!target->follow && !is_target_thread(target, taken->tid))))
		return;
	if (!process)
		process = target->system ? add_process(tasks, taken->pid, true)
					 : trace_ancestry(tasks, taken->pid);
	if (!process) {
		sink_lost(tasks->source->sink, taken->cpu, 1); /* it may have been the target's */
		return;
	}
	if (!process->in_target)
		return;
	if (taken->program && taken->program != process->program) {
		process->program = taken->program;
		notice_program(tasks, taken);
	}
	give_sample(tasks, taken, &sample);
}

void oprofile_tasks_prune(struct oprofile_tasks *tasks)
{
	if (tasks->processes.len < MAX(tasks->prune_at, MIN_PRUNE_AT))
		return;
	for (u32 row = tasks->processes.len; row--;)
		if (tasks->processes.at[row].key &&
		    sys_kill(tasks->processes.at[row].key, 0) == -ESRCH)
			table_remove(&tasks->processes, row);
	tasks->prune_at = 2 * tasks->processes.len;
}

void oprofile_tasks_close(struct oprofile_tasks *tasks)
{
	table_free(&tasks->processes);
	table_free(&tasks->files);
}
