//kconfig: config COUNT_APP
//kconfig:	def_bool FEATURE_APP && (APPLET_COUNT || APPLET_OCOUNT)
/* An app's further processes are children of the system, so they inherit none of its counters. */

#include "core/count/parts.h"
#include "core/sys/clock.h"
#include "core/task/follow.h"
#include "core/task/proc.h"

static bool is_counted(const struct target *target, i32 pid)
{
	vec_each(&target->roots, root)
		if (root->pid == pid)
			return true;
	return false;
}

/* A fork of the app itself has the name too. Only such a one can be an orphan. */
static bool has_inherited(const struct target *target, i32 pid)
{
	struct proc_stat stat;
	i32 parent;

	if (proc_read_stat(pid, pid, &stat))
		return false;
	parent = (i32)stat.field[STAT_PARENT];
	return parent == 1 || is_counted(target, parent);
}

/* All threads are listed first, since one that starts later may inherit counters. */
static int count_process(struct counting *counting, i32 pid)
{
	u32 slot = counting->slots.len;
	struct dir threads;
	int rc = 0;

	proc_open_ids(&threads, pid);
	for (i32 tid; (tid = proc_next_id(&threads));)
		if (counting_add_slot(counting, (u32)tid) == NONE)
			rc = -ENOMEM;
	for (; !rc && slot < counting->slots.len; slot++)
		rc = counting_start_slot(counting, slot);
	return rc;
}

void counting_follow_app(struct counting *counting)
{
	struct target *target = &counting->target;
	int rc;

	if (sys_now() < target->following.look_ns)
		return;
	follow_look(target);
	vec_each(&target->roots, root) {
		if (root->is_new && !has_inherited(target, root->pid) &&
		    (rc = count_process(counting, root->pid)) < 0)
			finding_set(&counting->findings, FINDING_PROGRAM_HIDDEN, SEVERITY_WARNING,
				    "Count as root.", "Process %d of the app is not counted: %s.",
				    root->pid, strerror(-rc));
		root->is_new = false;
	}
}
