//kconfig: config FEATURE_FOLLOW
//kconfig:	bool "--follow: record a name across exits and restarts"
//kconfig:	depends on FEATURE_PROCESS_NAMES
//kconfig:	default SET_DEFAULT
#include "core/task/follow.h"

#include "core/base/text.h"
#include "core/sys/clock.h"

/*
 * A look reads only the processes that are new since the sweep before the last, which leaves a
 * child time to execute its program. A sweep reads all. Each takes at most one part in so many of
 * the time.
 */
#define LOOK_NS (50 * MILLISECOND)
#define EAGER_LOOK_NS (15 * MILLISECOND) /* while nothing runs */
#define LOOK_PARTS 50
#define SWEEP_NS SECOND
#define SWEEP_PARTS 200

int follow_name(struct target *target, const char *name, struct err *err)
{
	struct followed_name *entry = vec_push(&target->following.names);

	if (!entry)
		return err_memory(err);
	TEXT_COPY(entry->text, name);
	return 0;
}

const struct target_root *follow_root(const struct target *target, i32 pid)
{
	vec_each(&target->roots, root)
		if (root->pid == pid)
			return root;
	return NULL;
}

/* What fails here is tried again at the next look. */
static void add_bearers(struct target *target, struct followed_name *name, i32 after)
{
	id_list pids = { 0 };

	/* Once the program itself has been seen, `killall NAME` and the like are not taken for it. */
	match_processes(name->text, after, &name->least, &pids);
	vec_each(&pids, pid)
		if (!follow_root(target, (i32)*pid) && !target_add_root(target, (i32)*pid))
			target->roots.at[target->roots.len - 1].is_new = true;
	vec_free(&pids);
}

void follow_look(struct target *target)
{
	struct following *following = &target->following;
	u64 now = sys_now(), cost = sys_clock(CLOCK_THREAD_CPUTIME_ID), gap;
	bool sweeps = now >= following->sweep_ns;
	i32 newest = proc_newest_pid();

	for (u32 i = target->roots.len; i--;)
		if (target_read_root(target, &target->roots.at[i]) == -ESRCH)
			target->roots.at[i] = target->roots.at[--target->roots.len];
	sweeps |= newest < following->newest_pids[1]; /* the ids have wrapped round */
	if (sweeps || !newest || newest != following->newest_pids[0])
		vec_each(&following->names, name)
			add_bearers(target, name, sweeps ? 0 : following->newest_pids[0]);
	cost = sys_clock(CLOCK_THREAD_CPUTIME_ID) - cost;
	gap = target->roots.len ? LOOK_NS : EAGER_LOOK_NS;
	following->look_ns = now + (sweeps ? gap : MAX(gap, cost * LOOK_PARTS));
	if (!sweeps)
		return;
	following->newest_pids[0] =
		following->sweep_ns ? MIN(following->newest_pids[1], newest) : newest;
	following->newest_pids[1] = newest;
	following->sweep_ns = now + MAX(SWEEP_NS, cost * SWEEP_PARTS);
}

int follow_begin(struct target *target, struct err *err)
{
	int rc;

	if (!target->following.names.len)
		return err_usage(err, "--follow needs a name, as no pid comes back; use -p NAME");
	follow_look(target);
	vec_each(&target->roots, root)
		root->is_new = false;
	rc = target_rescan(target);
	if (rc >= 0 && !target->threads.len)
		rc = target_add_thread(target, 0,
				       0); /* to perf_event the caller, to /proc nobody */
	return rc < 0 ? err_sys(err, rc, "list threads") : 0;
}

bool follow_has_news(struct target *target, const struct tasks *tasks)
{
	bool any = false;

	vec_each(&target->roots, root) {
		root->is_new = root->is_new && !tasks_is_alive(tasks, root->pid);
		any |= root->is_new;
	}
	return any;
}

void follow_regroup(struct target *target, struct tasks *tasks)
{
	struct proc_stat stat;
	i32 pid, tid;

	target->threads.len = 0;
	table_free(&target->known);
	target_rescan(target);
	for (u32 position = 0; tasks_next_alive(tasks, &position, &pid, &tid);)
		if (proc_read_stat(pid, tid, &stat) || proc_is_dead(&stat))
			tasks_exit(tasks, pid, tid); /* a closed source tells of no exit */
		else
			target_add_thread(target, pid, tid);
}
