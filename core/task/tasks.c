#include "core/task/tasks.h"

#include <limits.h>

#include "core/base/text.h"
#include "core/image/generated/generated.h"
#include "core/sys/clock.h"
#include "core/sys/file.h"
#include "core/sys/memory.h"
#include "core/sys/process.h"
#include "core/task/anon_names.h"
#include "core/task/mappings.h"
#include "core/task/moved_text.h"
#include "core/task/proc.h"
#include "core/task/runtimes.h"

#define SWEEPS_PER_CHECK 8 /* of whether a thread is still there */

/* One run of one program: an exec makes a new one. It lasts while a thread's row points to it. */
struct process {
	struct tasks *tasks;
	struct mappings *mappings;
	struct image *program;
	struct generated *generated; /* once it may have any such code */
	struct runtime *runtime;     /* or NULL */
	i32 pid;
	u32 rows;
	u32 version;  /* rises with each change that its threads' profile rows show */
	u32 losses;   /* tasks->losses when it was last known to be right */
	u32 asked_at; /* tasks->sweeps when /proc last failed to explain an address */
	u32 named_at; /* the same, when it was last asked for the names of anonymous memory */
	bool replaced, may_have_execed, has_new_anon, runtime_is_sought;
	char name[2 * TASK_NAME_BYTES];
};

enum life { ALIVE, EXITED, EXITED_BEFORE_SWEEP };

/* The row whose tid is a pid leads to that process, and stays for as long as its others do. */
struct thread {
	i32 key;
	u32 id, stamp; /* the profile's id, good while `stamp` is what stamp_of gives */
	u32 losses;
	struct process *process;
	u8 life;
	char name[TASK_NAME_BYTES];
};

typedef TABLE(struct thread) thread_table;

struct tasks {
	struct profile *profile;
	struct image_set *images;
	thread_table threads;
	size_t bytes; /* in processes and mappings */
	u64 now_ns;
	u32 losses, sweeps;
	u32 changes; /* to a name, a mapping or the set of threads */
	bool foreign, marks_execs, has_runtimes;
};

struct tasks *tasks_new(struct profile *profile, struct image_set *images, bool foreign)
{
	struct tasks *tasks = sys_alloc(sizeof(*tasks));

	if (tasks) {
		tasks->profile = profile;
		tasks->images = images;
		tasks->foreign = foreign;
		tasks->sweeps = 1;
	}
	return tasks;
}

static bool is_foreign(const struct tasks *tasks)
{
	return ENABLED(APPLET_IMPORT) && tasks->foreign;
}

void tasks_set_time(struct tasks *tasks, u64 time_ns)
{
	tasks->now_ns = time_ns;
}

static void set_program(struct process *process, struct image *image)
{
	if (image)
		image_hold(image);
	if (process->program)
		image_release(process->program);
	process->program = image;
	process->version++;
}

static void release(struct process *process)
{
	if (!process || --process->rows)
		return;
	set_program(process, NULL);
	if (ENABLED(FEATURE_JIT))
		generated_release(process->generated);
	if (ENABLED(FEATURE_GDB_JIT))
		runtime_free(process->runtime);
	mappings_release(process->mappings, &process->tasks->bytes);
	process->tasks->bytes -= sizeof(*process);
	sys_free(process);
}

void tasks_free(struct tasks *tasks)
{
	vec_each(&tasks->threads, thread)
		release(thread->process);
	table_free(&tasks->threads);
	sys_free(tasks);
}

size_t tasks_bytes(const struct tasks *tasks)
{
	size_t bytes = tasks->bytes + table_bytes(&tasks->threads);

	for (u32 row = 0;
	     ENABLED(FEATURE_GDB_JIT) && tasks->has_runtimes && row < tasks->threads.len; row++) {
		const struct thread *thread = &tasks->threads.at[row];

		if (thread->key == thread->process->pid && thread->process->runtime)
			bytes += runtime_bytes(thread->process->runtime);
	}
	return bytes;
}

/* Valid until the next row is added. */
static struct thread *find(const struct tasks *tasks, i32 tid)
{
	u32 row = table_find(&tasks->threads, &tid);

	return row == NONE ? NULL : &tasks->threads.at[row];
}

/* Starts a tid's row afresh. A NULL process is a new one, of which the tid is the pid. */
static struct thread *add_thread(struct tasks *tasks, struct process *process, i32 tid,
				 const char *name)
{
	struct thread fresh = { .key = tid, .id = NONE, .losses = tasks->losses }, *thread;
	struct process *old;
	u32 row;

	tasks->changes++;
	TEXT_COPY(fresh.name, name);
	row = table_intern(&tasks->threads, &tid);
	if (row == NONE)
		return NULL;
	if (!process && (process = sys_alloc(sizeof(*process)))) {
		tasks->bytes += sizeof(*process);
		process->tasks = tasks;
		process->pid = tid;
		process->losses = tasks->losses;
		TEXT_COPY(process->name, fresh.name);
	}
	thread = &tasks->threads.at[row];
	old = thread->process;
	if (old && old->pid == tid)
		old->replaced = true;
	if (process)
		process->rows++;
	release(old);
	if (!process) {
		table_remove(&tasks->threads, row);
		return NULL;
	}
	fresh.process = process;
	*thread = fresh;
	return thread;
}

/* A thread that nothing has announced is added as one to be read from /proc. */
static struct thread *get_thread(struct tasks *tasks, i32 pid, i32 tid)
{
	struct thread *thread = find(tasks, tid);

	if (thread && thread->process->pid == pid)
		return thread;
	thread = find(tasks, pid);
	if (!thread || thread->process->pid != pid) {
		thread = add_thread(tasks, NULL, pid, pid ? "[unknown]" : "[idle]");
		if (!thread)
			return NULL;
		thread->losses = --thread->process->losses;
	}
	if (tid != pid && tid > 0 &&
	    (thread = add_thread(tasks, thread->process, tid, thread->name)))
		thread->losses--;
	return thread;
}

static void set_name(struct thread *thread, const char *name)
{
	struct process *process = thread->process;

	process->tasks->changes++;
	TEXT_COPY(thread->name, name);
	thread->id = NONE;
	thread->losses = process->tasks->losses;
	if (thread->key == process->pid) {
		TEXT_COPY(process->name, name);
		process->version++;
	}
}

/*
 * Before Linux 3.16 an exec looks like a rename. The mapping after one is the new program if it
 * bears the new name or lies where the old program did. Old mappings can stay: no code runs in
 * them unless it is mapped anew.
 */
static bool follows_exec(struct process *process, const struct mapping_record *record)
{
	const struct mapping *old = process_mapping(process, record->start);

	return process->may_have_execed && (!strncmp(path_base(record->path), process->name, 15) ||
					    (old && old->image == process->program));
}

static struct generated *generated_of(struct process *process)
{
	struct tasks *tasks = process->tasks;

	if (ENABLED(FEATURE_JIT) && !process->generated && !is_foreign(tasks))
		process->generated = generated_new(image_set_generated(tasks->images), process->pid,
						   NULL, tasks->now_ns);
	return ENABLED(FEATURE_JIT) ? process->generated : NULL;
}

/* A change of protection reports anonymous memory anew, and says less than is known of it. */
static bool is_known_better(struct process *process, const struct mapping_record *record)
{
	const struct mapping *old = process_mapping(process, record->start);

	if (!old || image_kind_of(record->path) != IMAGE_ANON)
		return false;
	if (image_kind(old->image) == IMAGE_FILE)
		return ENABLED(FEATURE_MOVED_TEXT) &&
		       (is_foreign(process->tasks)
				? old->image == process->program
				: moved_text_matches(old, record, old->image == process->program));
	return ENABLED(FEATURE_ANON_NAMES) && record->path[0] != '[' &&
	       is_named_anon(image_path(old->image)) && record->start + record->length <= old->end;
}

static void add_mapping(struct process *process, const struct mapping_record *record,
			bool is_program)
{
	struct tasks *tasks = process->tasks;
	struct mapping mapping = { .start = record->start, .end = record->start + record->length };

	if (mapping.end <= mapping.start || is_known_better(process, record))
		return;
	tasks->changes++;
	if (ENABLED(FEATURE_ANON_NAMES) && text_after(record->path, "//"))
		process->has_new_anon = true;
	mapping.image = image_get(tasks->images, record, &mapping.bias);
	if (!mapping.image) {
		mappings_release(process->mappings, &tasks->bytes);
		process->mappings = NULL;
		return;
	}
	if (ENABLED(FEATURE_JIT) && is_jitdump_path(record->path) && generated_of(process))
		generated_use_dump(process->generated, record->path, record->inode);
	if (image_kind(mapping.image) == IMAGE_ANON)
		generated_of(process); /* for the children that it may fork */
	if (record->path[0] == '/' && record->path[1] != '/') {
		if (is_program || !process->program || follows_exec(process, record))
			set_program(process, mapping.image);
		process->may_have_execed = false;
		if (ENABLED(FEATURE_GDB_JIT) && may_be_runtime(record->path))
			process->runtime_is_sought = false;
	}
	mappings_add(&process->mappings, &mapping, &tasks->bytes);
	image_release(mapping.image);
}

/*
 * /proc shows the present, and samples lie a little in the past. So to explain one `address`,
 * mappings that are known already are left as they are; with 0, all are taken.
 */
static void read_mappings(struct process *process, i32 tid, u64 address)
{
	struct mapping_record record = { .pid = process->pid };
	char program[PATH_MAX], *line;
	struct lines lines;

	TEXT_FORMAT(lines.buffer, "/proc/%d/exe", tid);
	sys_readlink(lines.buffer, program, sizeof(program));
	lines_open(&lines, "/proc/%d/task/%d/maps", process->pid, tid);
	while ((line = lines_next(&lines))) {
		if (!proc_parse_mapping(line, &record) ||
		    (address && address - record.start >= record.length &&
		     process_mapping(process, record.start)))
			continue;
		if (ENABLED(FEATURE_MOVED_TEXT) && image_kind_of(record.path) == IMAGE_ANON)
			moved_text_restore(&record, program);
		add_mapping(process, &record, !address && !strcmp(record.path, program));
	}
	lines_close(&lines);
}

static bool is_plain_anon(const struct mapping *mapping)
{
	return mapping && !strcmp(image_path(mapping->image), PLAIN_ANON);
}

static void read_anon_names(struct process *process)
{
	struct mapping_record record = { .pid = process->pid };
	struct lines lines;

	process->has_new_anon = false;
	process->named_at = process->tasks->sweeps;
	lines_open(&lines, "/proc/%d/maps", process->pid);
	while (next_named_anon(&lines, &record))
		if (is_plain_anon(process_mapping(process, record.start)))
			add_mapping(process, &record, false);
	lines_close(&lines);
}

static void read_name(struct tasks *tasks, struct thread *thread)
{
	struct proc_stat stat;

	if (!thread || thread->losses == tasks->losses)
		return;
	thread->losses = tasks->losses;
	if (!proc_read_stat(thread->process->pid, thread->key, &stat))
		set_name(thread, stat.name);
}

/* Reads from /proc whatever of a thread and its process is in doubt. */
static void refresh(struct tasks *tasks, struct thread *thread)
{
	struct process *process = thread->process;

	if (is_foreign(tasks) || process->pid <= 0)
		return;
	read_name(tasks, thread);
	read_name(tasks, find(tasks, process->pid));
	if (process->losses != tasks->losses) {
		process->losses = tasks->losses;
		read_mappings(process, thread->key, 0);
	}
}

void tasks_fork(struct tasks *tasks, i32 pid, i32 tid, i32 parent_pid, i32 parent_tid)
{
	struct thread *thread = get_thread(tasks, parent_pid, parent_tid);
	struct process *parent, *child;

	if (!thread || tid == parent_tid || tid == parent_pid)
		return;
	if (pid != tid && pid != parent_pid) { /* as perf describes threads that were running */
		get_thread(tasks, pid, tid);
		return;
	}
	refresh(tasks, thread);
	parent = thread->process;
	parent->rows++; /* the new row may push out its last */
	thread = add_thread(tasks, pid == tid ? NULL : parent, tid, thread->name);
	if (thread && (child = thread->process) != parent) {
		child->mappings = mappings_share(parent->mappings);
		set_program(child, parent->program);
		if (ENABLED(FEATURE_JIT) && parent->generated)
			child->generated = generated_new(image_set_generated(tasks->images), pid,
							 parent->generated, tasks->now_ns);
	}
	release(parent);
}

void tasks_rename(struct tasks *tasks, i32 pid, i32 tid, const char *name, bool is_exec)
{
	struct thread *thread;

	if (is_exec) {
		/* Whichever thread called exec has taken over the pid, and the others are gone. */
		tasks->marks_execs = true;
		add_thread(tasks, NULL, pid, name);
	} else if ((thread = get_thread(tasks, pid, tid))) {
		set_name(thread, name);
		thread->life = ALIVE;
		if (pid == tid)
			thread->process->may_have_execed = !tasks->marks_execs;
	}
}

void tasks_map(struct tasks *tasks, const struct mapping_record *mapping)
{
	struct thread *leader = get_thread(tasks, mapping->pid, mapping->pid);
	struct mapping_record dated = *mapping;

	dated.time_ns = tasks->now_ns;
	if (leader)
		add_mapping(leader->process, &dated, false);
}

void tasks_exit(struct tasks *tasks, i32 pid, i32 tid)
{
	struct thread *thread = find(tasks, tid);

	if (thread && thread->process->pid == pid)
		thread->life = EXITED;
}

static void scan_process(struct tasks *tasks, i32 pid)
{
	bool mapped = false;
	struct dir dir;

	proc_open_ids(&dir, pid);
	for (i32 tid; (tid = proc_next_id(&dir));) {
		struct thread *thread = get_thread(tasks, pid, tid);

		if (!thread)
			continue;
		thread->life = ALIVE;
		thread->losses = tasks->losses - 1;
		if (!mapped) /* a leader that has exited shows no mappings; its threads do */
			thread->process->losses = thread->losses;
		refresh(tasks, thread);
		mapped = thread->process->mappings || tid != pid;
	}
}

void tasks_scan(struct tasks *tasks, i32 pid)
{
	struct dir dir;

	if (is_foreign(tasks))
		return;
	if (pid > 0) {
		scan_process(tasks, pid);
		return;
	}
	proc_open_ids(&dir, 0);
	while ((pid = proc_next_id(&dir)))
		scan_process(tasks, pid);
}

void tasks_distrust(struct tasks *tasks)
{
	tasks->losses++;
}

static bool is_alive(const struct thread *thread)
{
	return thread->life == ALIVE && !thread->process->replaced;
}

static bool leads_others(const struct thread *thread)
{
	return thread->key == thread->process->pid && thread->process->rows > 1;
}

/* Gives back the memory of a table that a burst of tasks has left nearly empty. */
static void shrink(thread_table *threads)
{
	thread_table small = { 0 };

	if (threads->cap / 4 < threads->len + 16)
		return;
	vec_each(threads, thread) {
		u32 row = table_intern(&small, &thread->key);

		if (row == NONE) {
			table_free(&small);
			return;
		}
		small.at[row] = *thread;
	}
	table_free(threads);
	*threads = small;
}

void tasks_sweep(struct tasks *tasks)
{
	tasks->sweeps++;
	for (u32 row = tasks->threads.len; row--;) {
		struct thread *thread = &tasks->threads.at[row];

		if (is_alive(thread)) {
			/* News of an exit can be lost, and some sources never have any. */
			if (!is_foreign(tasks) && thread->key > 0 &&
			    ((u32)thread->key + tasks->sweeps) % SWEEPS_PER_CHECK == 0 &&
			    sys_kill(thread->key, 0) == -ESRCH)
				thread->life = EXITED;
		} else if (thread->life != EXITED_BEFORE_SWEEP) {
			thread->life = EXITED_BEFORE_SWEEP;
		} else if (!leads_others(thread)) {
			release(thread->process);
			table_remove(&tasks->threads, row);
		}
	}
	shrink(&tasks->threads);
}

/* Its parts only rise, so the sum changes whenever one does. */
static u32 stamp_of(const struct tasks *tasks, const struct thread *thread)
{
	return tasks->profile->generation + tasks->losses + thread->process->version;
}

/* The kernel keeps the start of a program's name, and Android gives it the end of an app's. */
static void complete_name(struct process *process)
{
	const char *whole = process->program ? path_base(image_path(process->program)) : "";
	char line[256];

	if (strlen(process->name) != KERNEL_NAME_LENGTH)
		return;
	if (!text_after(whole, process->name) && !is_foreign(process->tasks) &&
	    !process->replaced &&
	    file_read_text(line, sizeof(line), "/proc/%d/cmdline", process->pid) > 0)
		whole = path_base(line);
	if (strstr(whole, process->name))
		TEXT_COPY(process->name, whole);
}

static void enter_in_profile(struct tasks *tasks, struct thread *thread)
{
	struct profile *profile = tasks->profile;
	struct process *process = thread->process;
	struct thread_key key = { .pid = process->pid, .tid = thread->key };

	refresh(tasks, thread);
	if (ENABLED(FEATURE_PROCESS_NAMES))
		complete_name(process);
	key.process = profile_string(profile, process->name);
	key.name = profile_string(profile, thread->name);
	key.program = process->program ? profile_string(profile, image_path(process->program)) : 0;
	thread->id = profile_thread(profile, &key);
	thread->stamp = stamp_of(tasks, thread);
}

u32 tasks_epoch(const struct tasks *tasks)
{
	return tasks->changes + tasks->losses + tasks->sweeps + tasks->profile->generation;
}

u32 tasks_thread(struct tasks *tasks, i32 pid, i32 tid, struct process **process)
{
	struct thread *thread = get_thread(tasks, pid, tid);

	*process = thread ? thread->process : NULL;
	if (!thread)
		return NONE;
	if (thread->id == NONE || thread->stamp != stamp_of(tasks, thread))
		enter_in_profile(tasks, thread);
	return thread->id;
}

const struct mapping *process_mapping(struct process *process, u64 address)
{
	return process ? mappings_find(process->mappings, address) : NULL;
}

struct runtime *process_runtime(struct process *process)
{
	struct tasks *tasks = process->tasks;

	if (ENABLED(FEATURE_GDB_JIT) && !process->runtime && !process->runtime_is_sought &&
	    !is_foreign(tasks)) {
		process->runtime = runtime_among(process->mappings, process->program,
						 tasks->profile, process->pid);
		process->runtime_is_sought = true;
		tasks->has_runtimes |= process->runtime != NULL;
	}
	return process->runtime;
}

u32 process_frame(struct process *process, const struct mapping *mapping, u64 address, u64 time_ns)
{
	u32 image = image_id(mapping->image, process->pid);

	if (ENABLED(FEATURE_JIT) && image_may_be_generated(mapping->image) &&
	    generated_of(process)) {
		u32 frame;

		time_ns = time_ns ? time_ns : sys_now();
		if (ENABLED(FEATURE_GDB_JIT) && process_runtime(process) &&
		    !generated_is_listed(process->generated, address, time_ns) &&
		    (frame = runtime_code_frame(process->runtime, address, time_ns)) != NONE)
			return frame;
		if (image_kind(mapping->image) == IMAGE_ANON ||
		    generated_is_listed(process->generated, address, time_ns))
			return generated_frame(process->generated, image, address, time_ns);
	}
	return profile_frame(process->tasks->profile, image, address + mapping->bias);
}

void process_expect(struct process *process, u64 address)
{
	/* ARM's page of helpers is in every process, and the kernel never reports it. */
	static const struct mapping_record vectors = { .start = 0xffff0000,
						       .length = 0x1000,
						       .path = "[vectors]" };
	const struct mapping *known = process_mapping(process, address);

	if (ENABLED(FEATURE_ANON_NAMES) && known && process->has_new_anon &&
	    process->named_at != process->tasks->sweeps && !is_foreign(process->tasks) &&
	    !process->replaced && is_plain_anon(known))
		read_anon_names(process);
	if (!process || known)
		return;
	if (address - vectors.start < vectors.length) {
		add_mapping(process, &vectors, false);
	} else if (!is_foreign(process->tasks) && !process->replaced &&
		   process->asked_at != process->tasks->sweeps) {
		read_mappings(process, process->pid, address);
		if (!mappings_find(process->mappings, address))
			process->asked_at = process->tasks->sweeps;
	}
}

bool tasks_is_alive(const struct tasks *tasks, i32 tid)
{
	const struct thread *thread = find(tasks, tid);

	return thread && (is_alive(thread) || leads_others(thread));
}

bool tasks_next_alive(const struct tasks *tasks, u32 *position, i32 *pid, i32 *tid)
{
	while (*position < tasks->threads.len) {
		const struct thread *thread = &tasks->threads.at[(*position)++];

		if (is_alive(thread) && thread->key > 0) {
			*pid = thread->process->pid;
			*tid = thread->key;
			return true;
		}
	}
	return false;
}
