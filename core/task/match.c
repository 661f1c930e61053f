//kconfig: config FEATURE_PROCESS_NAMES
//kconfig:	bool "-p takes names, and --wait"
//kconfig:	default SET_DEFAULT

#include "core/task/match.h"

#include "core/base/text.h"
#include "core/sys/process.h"
#include "core/task/proc.h"

/*
 * Looks in NUL-separated arguments for `name`, as the end of a path or as whole arguments. A space
 * in the name also stands for the break between two.
 */
static enum match find_argument(const char *line, int length, const char *name)
{
	for (int start = 0; start < length; start++) {
		int same = 0;

		if (start && line[start - 1] && line[start - 1] != '/')
			continue;
		while (name[same] && start + same < length &&
		       name[same] == (line[start + same] ? line[start + same] : ' '))
			same++;
		if (!name[same] && !line[start + same])
			return (size_t)start < strlen(line) ? BY_NAME : BY_ARGUMENT;
	}
	return NO_MATCH;
}

static bool is_ancestor(i32 pid)
{
	struct proc_stat stat;
	i32 each = sys_pid();

	while (each > 0 && each != pid && !proc_read_stat(each, each, &stat))
		each = (i32)stat.field[STAT_PARENT];
	return each == pid;
}

/* An app's processes are called PACKAGE or PACKAGE:PART. */
static bool is_of_package(i32 pid, const char *package)
{
	char line[256];

	if (file_read_text(line, sizeof(line), "/proc/%d/cmdline", pid) <= 0)
		return false;
	line[strcspn(line, ":")] = 0;
	return !strcmp(line, package);
}

static enum match match_process(i32 pid, const char *name, const char *own_name, bool is_package)
{
	struct proc_stat stat;
	char line[4096];
	enum match match;
	int length;

	if (pid == sys_pid() || proc_read_stat(pid, pid, &stat) ||
	    (proc_is_dead(&stat) && stat.field[STAT_THREADS] < 2))
		return NO_MATCH;
	if (ENABLED(FEATURE_APP) && is_package)
		return is_of_package(pid, name) ? BY_PACKAGE : NO_MATCH;
	if (!strcmp(stat.name, name))
		return BY_NAME;
	length = file_read_text(line, sizeof(line), "/proc/%d/cmdline", pid);
	match = find_argument(line, length, name);
	if (match == BY_NAME)
		return match;
	/* sudo, timeout, a script and another opbox have the name only to pass it on. */
	if (match && (is_ancestor(pid) || find_argument(line, length, own_name)))
		return NO_MATCH;
	if (match)
		return strncmp(stat.name, name, KERNEL_NAME_LENGTH) ? BY_ARGUMENT : BY_NAME;
	return NO_MATCH;
}

int match_processes(const char *name, i32 after, enum match *least, id_list *pids)
{
	enum match best = MAX(*least, BY_ARGUMENT);
	struct proc_stat self;
	struct dir dir;
	int rc = proc_read_stat(sys_pid(), sys_pid(), &self);

	if (rc < 0)
		return rc;
	proc_open_ids(&dir, 0);
	for (i32 pid; (pid = proc_next_id(&dir));) {
		enum match match = pid > after
					   ? match_process(pid, name, self.name, best == BY_PACKAGE)
					   : NO_MATCH;

		if (match > best) {
			best = match;
			pids->len = 0;
		}
		if (match == best && vec_push(pids))
			pids->at[pids->len - 1] = (u32)pid;
		else if (match == best)
			rc = -ENOMEM;
	}
	*least = best;
	return rc ? rc : dir.error;
}
