#include "core/task/target.h"

#include "core/base/parse.h"
#include "core/base/text.h"
#include "core/sys/clock.h"
#include "core/sys/process.h"
#include "core/sys/signal.h"
#include "core/task/command.h"
#include "core/task/follow.h"
#include "core/task/match.h"
#include "core/task/proc.h"

#define MIN_WAIT_NS (5 * MILLISECOND)

int target_add_thread(struct target *target, i32 pid, i32 tid)
{
	if (table_find(&target->known, &tid) != NONE)
		return 0;
	if (!vec_reserve(&target->threads, 1) || table_intern(&target->known, &tid) == NONE)
		return -ENOMEM;
	target->threads.at[target->threads.len++] = (struct target_thread){ pid, tid };
	return 1;
}

int target_rescan(struct target *target)
{
	int added = 0;

	if (!target->follow)
		return 0;
	vec_each(&target->roots, root) {
		struct dir dir;

		if (ENABLED(FEATURE_FOLLOW) && root->refused)
			continue;
		proc_open_ids(&dir, root->pid);
		for (i32 tid; (tid = proc_next_id(&dir));) {
			int rc = target_add_thread(target, root->pid, tid);

			if (rc < 0)
				dir.error = rc;
			else
				added += rc;
		}
		if (dir.error && dir.error != -ENOENT && dir.error != -ESRCH)
			return dir.error;
	}
	return added;
}

int target_read_root(const struct target *target, struct target_root *root)
{
	struct proc_stat stat;
	int rc = proc_read_stat(root->pid, root->tid, &stat);

	if (rc < 0)
		return rc == -ENOENT ? -ESRCH : rc;
	if (proc_is_dead(&stat) && (!target->follow || stat.field[STAT_THREADS] < 2))
		return -ESRCH;
	if (root->start_time && root->start_time != stat.field[STAT_START_TIME])
		return -ESRCH;
	root->start_time = stat.field[STAT_START_TIME];
	return 0;
}

int target_add_root(struct target *target, i32 id)
{
	struct target_root root = { .pid = (i32)proc_status_number(id, "Tgid:", 10) };
	int rc;

	if (root.pid <= 0) /* the next read gives the reason */
		root.pid = id;
	root.tid = target->follow ? root.pid : id;
	rc = target_read_root(target, &root);
	if (rc < 0)
		return rc;
	if (!vec_push(&target->roots))
		return -ENOMEM;
	target->roots.at[target->roots.len - 1] = root;
	rc = target->follow ? 0 : target_add_thread(target, root.pid, id);
	return MIN(rc, 0);
}

static int add_named(struct target *target, const char *name, enum match how, bool wait)
{
	for (;;) {
		u32 before = target->roots.len;
		u64 began = sys_now();
		id_list pids = { 0 };
		enum match least = how;
		int rc = match_processes(name, 0, &least, &pids);

		vec_each(&pids, pid)
			if (!rc && (rc = target_add_root(target, (i32)*pid)) == -ESRCH)
				rc = 0;
		vec_free(&pids);
		if (rc || target->roots.len > before)
			return rc;
		if (!wait || sys_stop_take())
			return -ESRCH;
		sys_sleep(MIN_WAIT_NS +
			  8 * (sys_now() - began)); /* to leave a slow CPU mostly free */
	}
}

static int add_item(struct target *target, const char *item, bool wait, struct err *err)
{
	const char *kind = target->follow ? "process" : "thread", *end = item;
	u64 id = 0;
	bool is_id = scan_u64(&end, 10, &id) && !*end;
	int rc = -ESRCH;

	if (!is_id && !target->follow)
		return err_usage(err, "'%s' is not a thread id; for a name, use -p", item);
	if (!is_id && !ENABLED(FEATURE_PROCESS_NAMES))
		return err_set(err, "this build finds no process by name; give a pid, or build it "
				    "with CONFIG_FEATURE_PROCESS_NAMES=y");
	if (!is_id && follow_is_on(target))
		return follow_name(target, item, err);
	if (!is_id)
		rc = add_named(target, item, NO_MATCH, wait);
	else if (id && id <= INT32_MAX)
		rc = target_add_root(target, (i32)id);
	if (rc != -ESRCH)
		return rc ? err_sys(err, rc, "look at %s %s", kind, item) : 0;
	return err_set(err, "no %s '%s' is running; check with ps%s", kind, item,
		       is_id || wait ? "" : ", or add --wait");
}

static int add_items(struct target *target, const word_list *lists, bool wait, struct err *err)
{
	char item[256];
	int rc;

	vec_each(lists, each)
		for (const char *list = *each; text_next_item(&list, item, sizeof(item));)
			if (add_item(target, item, wait, err))
				return -1;
	if (follow_is_on(target))
		return follow_begin(target, err);
	if (!target->roots.len)
		return err_usage(err, "-p or -t is empty; give an id");
	rc = target_rescan(target);
	return rc < 0 ? err_sys(err, rc, "list threads") : 0;
}

/* A command may be what launches the app, so then it is not waited for here. */
static int add_app(struct target *target, const char *package, bool has_command, struct err *err)
{
	int rc = add_named(target, package, BY_PACKAGE, !has_command);

	if (rc == -ESRCH && !(has_command && follow_is_on(target)))
		return err_set(err, "the app %s is not running; launch it", package);
	if (follow_name(target, package, err))
		return -1;
	target->following.names.at->least = BY_PACKAGE;
	if (follow_is_on(target))
		return follow_begin(target, err);
	rc = rc ? rc : target_rescan(target);
	return rc < 0 ? err_sys(err, rc, "look at %s", package) : 0;
}

static int choose_cpus(struct target *target, const char *list, struct err *err)
{
	struct cpuset present;
	char text[64];

	cpuset_present(&present);
	target->cpus = present;
	if (list && !cpuset_parse(&target->cpus, list))
		return err_usage(err, "'%s' is not a list of CPUs; write it as 0,2-3", list);
	cpuset_each(&target->cpus, cpu)
		if (!cpuset_has(&present, cpu)) {
			cpuset_format(&present, text, sizeof(text));
			return err_set(err, "there is no CPU %u; choose from %s", cpu, text);
		}
	return 0;
}

int target_open(struct target *target, const struct target_request *request, struct err *err)
{
	bool processes = request->processes.len, threads = request->threads.len;
	bool system = request->system || request->cpus, attach = processes || threads;
	bool app = ENABLED(FEATURE_APP) && request->app;
	bool command = request->command && request->command[0];

	*target = (struct target){ .system = system || (!attach && !app && !command),
				   .follow = !threads,
				   .following.is_on = request->follow_names,
				   .duration_ns = request->duration_ns,
				   .ends_ns = NEVER,
				   .look_ns = NEVER };
	if (request->app && !app)
		return err_lacks(err, "--app", "FEATURE_APP");
	if (app && (system || attach))
		return err_usage(err, "--app is a target of its own; leave out -p, -t, -a and -C");
	if (system + processes + threads > 1)
		return err_usage(err, "-p, -t and -a or -C are different targets; use one");
	if ((request->wait || request->follow_names) && !processes && !app)
		return err_usage(err, "%s needs a name; add -p NAME",
				 request->wait ? "--wait" : "--follow");
	if (request->follow_names && !ENABLED(FEATURE_FOLLOW))
		return err_lacks(err, "--follow", "FEATURE_FOLLOW");
	if (proc_require(err) || choose_cpus(target, request->cpus, err) ||
	    (attach && add_items(target, threads ? &request->threads : &request->processes,
				 request->wait, err)) ||
	    (app && add_app(target, request->app, command, err)) ||
	    (command && command_hold(target, request, err)))
		return -1;
	if (!attach && !app && !target->system &&
	    target_add_thread(target, target->command_pid, target->command_pid) < 0)
		return err_memory(err);
	return 0;
}

int target_catch_signals(struct target *target, struct err *err)
{
	target->signal_fd = sys_stop_catch();
	return target->signal_fd < 0 ? err_sys(err, target->signal_fd, "make a pipe") : 0;
}

int target_release(struct target *target, struct err *err)
{
	u64 now = sys_now();

	if (target->duration_ns)
		target->ends_ns = now + MIN(target->duration_ns, NEVER - 1 - now);
	return target->command_held ? command_release(target, err) : 0;
}

static bool roots_have_ended(struct target *target)
{
	if (follow_is_on(target))
		return false;
	while (target->roots.len &&
	       target_read_root(target, &target->roots.at[target->roots.len - 1]) == -ESRCH)
		target->roots.len--;
	return !target->system && !target->roots.len;
}

bool target_ended(struct target *target)
{
	if (!target->ended)
		target->ended = target->command_pid ? command_work_is_over(target)
						    : roots_have_ended(target);
	return target->ended;
}

bool target_must_stop(struct target *target)
{
	if (!target->stop_signal) {
		target->stop_signal = sys_stop_take();
		target->stop_was_typed = sys_stop_was_typed();
	}
	return target->stop_signal || sys_now() >= target->ends_ns;
}

void target_close(struct target *target)
{
	if (target->command_held)
		command_kill(target);
	if (!ENABLED(FEATURE_CLEAN_UP))
		return;
	vec_free(&target->threads);
	vec_free(&target->roots);
	vec_free(&target->following.names);
	table_free(&target->known);
}
