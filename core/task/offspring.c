#include "core/task/offspring.h"

#include "core/base/text.h"
#include "core/event/traced.h"
#include "core/sys/orphans.h"
#include "core/sys/process.h"

#define INIT_PID 1
#define MAX_GENERATIONS 64
#define MAX_NAMED 3

void offspring_expect(struct offspring *offspring, i32 command_pid)
{
	struct proc_stat stat;

	offspring->command_pid = command_pid;
	offspring->adopted = !sys_adopt_orphans();
	if (proc_read_stat(command_pid, command_pid, &stat))
		return;
	offspring->command_start = stat.field[STAT_START_TIME];
	offspring->group = (i32)stat.field[STAT_GROUP];
}

/* A shell that has executed opbox may have left it children, but those are older. */
static bool is_younger(const struct offspring *offspring, i32 pid, const struct proc_stat *stat)
{
	u64 start = stat->field[STAT_START_TIME];

	return start > offspring->command_start ||
	       (start == offspring->command_start && pid > offspring->command_pid);
}

static bool is_orphan(const struct offspring *offspring, i32 pid, const struct proc_stat *stat)
{
	i32 parent = (i32)stat->field[STAT_PARENT];

	if (offspring->adopted)
		return parent == sys_pid();
	return (parent == INIT_PID && (i32)stat->field[STAT_GROUP] == offspring->group) ||
	       (offspring->tasks && tasks_is_alive(offspring->tasks, pid));
}

bool offspring_includes(const struct offspring *offspring, i32 pid)
{
	struct proc_stat stat;

	if (ENABLED(FEATURE_TRACEPOINTS) && pid == probes_guard_pid())
		return false;
	for (u32 i = 0; i < MAX_GENERATIONS && offspring->command_pid; i++) {
		if (proc_read_stat(pid, pid, &stat) || !is_younger(offspring, pid, &stat))
			return false;
		if (is_orphan(offspring, pid, &stat))
			return true;
		pid = (i32)stat.field[STAT_PARENT];
		if (pid == offspring->command_pid)
			return true;
	}
	return false;
}

void offspring_reap(const struct offspring *offspring)
{
	i32 pid;

	while (offspring->adopted && (pid = sys_ended_child()) > 0 &&
	       pid != offspring->command_pid && sys_wait(pid, NULL, WNOHANG, NULL) > 0)
		;
}

void offspring_survey(struct offspring *offspring, u64 now)
{
	struct proc_stat stat;
	struct dir dir;
	u32 count = 0;
	u64 used_ns = 0;

	*offspring->names = 0;
	if (offspring->adopted && sys_ended_child() < 0)
		return;
	proc_open_ids(&dir, 0);
	for (i32 pid; (pid = proc_next_id(&dir));) {
		if (!offspring_includes(offspring, pid) || proc_read_stat(pid, 0, &stat) ||
		    (proc_is_dead(&stat) && stat.field[STAT_THREADS] < 2))
			continue;
		used_ns += proc_ticks_ns(&stat) + proc_children_ns(&stat);
		if (stat.state == 'R') /* it may be starved of the CPU */
			offspring->active_ns = now;
		if (count++ < MAX_NAMED)
			TEXT_APPEND(offspring->names, "%s%.16s (pid %d)", count > 1 ? ", " : "",
				    stat.name, pid);
	}
	if (count > MAX_NAMED)
		TEXT_APPEND(offspring->names, " and %u more", count - MAX_NAMED);
	if (used_ns != offspring->used_ns)
		offspring->active_ns = now;
	offspring->used_ns = used_ns;
}
