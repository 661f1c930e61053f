//kconfig: config COUNT_APP
//kconfig:	def_bool FEATURE_APP && (APPLET_COUNT || APPLET_OCOUNT)
/* An app's further processes are children of the system, so they inherit none of its counters. */

#include "core/count/parts.h"
#include "core/sys/clock.h"
#include "core/task/follow.h"
#include "core/task/proc.h"

/* The app's own descendants can have its name too, and only they can be orphans. */
static bool has_inherited(const struct target *target, i32 pid)
{
	struct proc_stat stat;

	while (pid > 1 && !proc_read_stat(pid, pid, &stat)) {
		const struct target_root *root = follow_root(target, pid);

		pid = (i32)stat.field[STAT_PARENT];
		if (root && (!root->is_new || pid == 1))
			return true;
	}
	return false;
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

static void report_refusal(struct counting *counting, i32 pid, int refusal)
{
	struct err why;

	machine_explain(&counting->machine, refusal, pid, &why);
	finding_set(&counting->findings, FINDING_PROGRAM_HIDDEN, SEVERITY_WARNING, why.text,
		    "Process %d of the app is not counted.", pid);
}

void counting_follow_app(struct counting *counting)
{
	struct target *target = &counting->target;
	int rc;

	if (sys_now() < target->following.look_ns)
		return;
	follow_look(target);
	vec_each(&target->roots, root)
		if (root->is_new && !has_inherited(target, root->pid) &&
		    (rc = count_process(counting, root->pid)) < 0)
			report_refusal(counting, root->pid, rc);
	/* Only now, as a newcomer has passed no counters to a child that came with it. */
	vec_each(&target->roots, root)
		root->is_new = false;
}
