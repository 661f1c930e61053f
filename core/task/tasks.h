#pragma once

/*
 * Processes, threads and their mappings, as they are now. Changes must come in the order they
 * happened. A change that finds no memory is dropped, and leaves addresses unknown, not misnamed.
 */

#include "core/image/image.h"

struct tasks;
struct process;
struct runtime;

struct mapping {
	u64 start, end;
	u64 bias; /* address + bias is the frame's offset */
	struct image *image;
};

/* With `foreign` they are from another machine's recording, and /proc is never asked. */
struct tasks *tasks_new(struct profile *profile, struct image_set *images, bool foreign);
void tasks_free(struct tasks *tasks);
size_t tasks_bytes(const struct tasks *tasks);

/* When the changes that follow happened, on the clock of the samples. */
void tasks_set_time(struct tasks *tasks, u64 time_ns);
void tasks_fork(struct tasks *tasks, i32 pid, i32 tid, i32 parent_pid, i32 parent_tid);
void tasks_rename(struct tasks *tasks, i32 pid, i32 tid, const char *name, bool is_exec);
void tasks_map(struct tasks *tasks, const struct mapping_record *mapping);
void tasks_exit(struct tasks *tasks, i32 pid, i32 tid); /* samples may still follow it */
/* Reads from /proc the names and mappings of a process that runs already, or of all for -1. */
void tasks_scan(struct tasks *tasks, i32 pid);
/* Records were lost: each process is read from /proc again before its next sample. */
void tasks_distrust(struct tasks *tasks);
/* Call about once a second: forgets tasks that exited before the last call. */
void tasks_sweep(struct tasks *tasks);

/* While this stays the same, so does all that the functions below give for a file's code. */
u32 tasks_epoch(const struct tasks *tasks);
/* The profile's id for the thread, or NONE; and its process, which may be NULL. */
u32 tasks_thread(struct tasks *tasks, i32 pid, i32 tid, struct process **process);
/* Or NULL. Never asks /proc, so the result stays valid until the next call of another kind. */
const struct mapping *process_mapping(struct process *process, u64 address);
/*
 * The profile's frame for an address in one of its mappings, or NONE. Where image_may_be_generated,
 * one address has different frames at different times.
 */
u32 process_frame(struct process *process, const struct mapping *mapping, u64 address, u64 time_ns);
/*
 * The process has really run at this user address. If no mapping holds it, /proc is asked; when
 * that does not help, it is not asked again until the next sweep.
 */
void process_expect(struct process *process, u64 address);
struct runtime *process_runtime(struct process *process); /* or NULL; may open images */
bool tasks_is_alive(const struct tasks *tasks, i32 tid);
/* Steps through the live threads; *position starts at 0. */
bool tasks_next_alive(const struct tasks *tasks, u32 *position, i32 *pid, i32 *tid);
