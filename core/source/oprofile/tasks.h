#pragma once

/*
 * The driver samples every task and tells nothing of forks or mappings. This finds out whether a
 * sample is the target's, and turns its cookies and offsets into what the sink takes.
 */

#include "core/source/oprofile/buffer.h"
#include "core/source/source.h"

struct oprofile_process {
	i32 key;
	bool in_target;
	u64 program; /* the cookie that it was last seen with */
};

struct oprofile_file {
	u64 key; /* its cookie */
};

struct oprofile_tasks {
	struct source *source;
	TABLE(struct oprofile_process) processes;
	TABLE(struct oprofile_file) files;
	u32 newest_pid, prune_at;
};

int oprofile_tasks_open(struct oprofile_tasks *tasks, struct source *source, struct err *err);
/* Looks at the parents of new processes, which /proc forgets as soon as those end. */
void oprofile_tasks_watch(struct oprofile_tasks *tasks);
void oprofile_tasks_sample(struct oprofile_tasks *tasks, const struct oprofile_sample *taken,
			   u32 event, u64 weight, u64 time_ns);
void oprofile_tasks_prune(struct oprofile_tasks *tasks); /* call when the buffer is empty */
void oprofile_tasks_close(struct oprofile_tasks *tasks);
