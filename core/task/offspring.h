#pragma once

/* The processes that a command has started, which may outlive it as a daemon does. */

#include "core/task/proc.h"
#include "core/task/tasks.h"

struct offspring {
	i32 command_pid;
	u64 command_start; /* in ticks, as /proc gives it */
	i32 group;         /* the process group of opbox, in which the command began */
	bool adopted;      /* orphans become children of opbox, and not of init */
	/* Without adoption, these tell the orphans that have left the group. May be NULL. */
	const struct tasks *tasks;

	/* As of the last survey: */
	u64 used_ns;     /* their CPU time */
	u64 active_ns;   /* when they were last seen at work */
	char names[160]; /* "NAME (pid N), ...", or "" when none runs */
};

void offspring_expect(struct offspring *offspring, i32 command_pid);
bool offspring_includes(const struct offspring *offspring, i32 pid);
void offspring_reap(const struct offspring *offspring); /* the adopted ones that have ended */
void offspring_survey(struct offspring *offspring, u64 now);
