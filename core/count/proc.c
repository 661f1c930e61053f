//kconfig: config FEATURE_COUNT_ACCOUNTING
//kconfig:	bool "count: times, faults and switches without perf_event"
//kconfig:	depends on APPLET_COUNT || APPLET_OCOUNT
//kconfig:	default SET_DEFAULT
//kconfig:	help
//kconfig:	  Takes them from /proc and getrusage where perf_event is missing or
//kconfig:	  forbidden, and the switches also where it hides the kernel.
#include "core/task/proc.h"
#include "core/base/parse.h"
#include "core/base/text.h"
#include "core/count/parts.h"
#include "core/sys/clock.h"
#include "core/sys/memory.h"
#include "core/sys/usage.h"

#define TICK_NS (10 * MILLISECOND) /* USER_HZ is 100 on every ISA that opbox runs on */
#define PROCESS_CLOCK(pid) ((clockid_t)(~(u32)(pid) << 3 | 2))

enum quantity { TIME, MINOR_FAULTS, MAJOR_FAULTS, SWITCHES, QUANTITIES };

/* What a task, or for id 0 the system, had used at the last look. */
struct account {
	i32 key;
	u64 used[QUANTITIES];
};

struct accounting {
	TABLE(struct account) accounts;
	u64 total[QUANTITIES];
	u64 reaped_total[QUANTITIES]; /* another count of the same, with what has been waited for */
	u64 reaped_before[QUANTITIES]; /* a shell's children outlast its exec of opbox */
	bool started, out_of_memory;
};

u64 accounting_value(const struct accounting *accounting, const struct event *event)
{
	u64 total[QUANTITIES];

	for (u32 i = 0; i < QUANTITIES; i++)
		total[i] = MAX(accounting->total[i], accounting->reaped_total[i]);
	switch (event->config) {
	case PERF_COUNT_SW_PAGE_FAULTS:
		return total[MINOR_FAULTS] + total[MAJOR_FAULTS];
	case PERF_COUNT_SW_PAGE_FAULTS_MIN:
		return total[MINOR_FAULTS];
	case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
		return total[MAJOR_FAULTS];
	case PERF_COUNT_SW_CONTEXT_SWITCHES:
		return total[SWITCHES];
	default:
		return total[TIME];
	}
}

static bool read_labelled(const char *path, const char *label, u64 *value)
{
	struct lines lines;
	const char *line;
	bool found = false;

	lines_open(&lines, "%s", path);
	while (!found && (line = lines_next(&lines)))
		found = (line = text_after(line, label)) && scan_u64(&line, 10, value);
	lines_close(&lines);
	return found;
}

bool accounting_offers(const struct counting *counting, const struct event *event)
{
	const struct target *target = &counting->target;
	bool switches = event->config == PERF_COUNT_SW_CONTEXT_SWITCHES;
	struct cpuset online;
	u64 unused;

	if (event->type != PERF_TYPE_SOFTWARE || event->config > PERF_COUNT_SW_PAGE_FAULTS_MAJ ||
	    event->config == PERF_COUNT_SW_CPU_MIGRATIONS || event->exclude_kernel ||
	    event->exclude_user)
		return false;
	if (!target->system) /* a task's switches came to /proc in Linux 2.6.23 */
		return !switches || target_is_command(target) ||
		       read_labelled("/proc/self/status", "voluntary_ctxt_switches:", &unused);
	cpuset_online(&online);
	return event->is_clock || (counting->slots.len == cpuset_count(&online) &&
				   read_labelled(switches ? "/proc/stat" : "/proc/vmstat",
						 switches ? "ctxt " : "pgfault ", &unused));
}

/* Adds what has grown since the last look. At the first, only notes where it stands. */
static void book(struct accounting *accounting, i32 id, enum quantity quantity, u64 used)
{
	u32 row = table_intern(&accounting->accounts, &id);
	u64 *last;

	if (row == NONE) {
		accounting->out_of_memory = true;
		return;
	}
	last = &accounting->accounts.at[row].used[quantity];
	if (used <= *last)
		return;
	if (accounting->started)
		accounting->total[quantity] += used - *last;
	*last = used;
}

static void book_stat(struct accounting *accounting, i32 id, const struct proc_stat *stat, u64 ns)
{
	const u64 *field = stat->field;

	book(accounting, id, TIME,
	     ns ? ns : (field[STAT_USER_TICKS] + field[STAT_SYSTEM_TICKS]) * TICK_NS);
	book(accounting, id, MINOR_FAULTS, field[STAT_MINOR_FAULTS]);
	book(accounting, id, MAJOR_FAULTS, field[STAT_MAJOR_FAULTS]);
}

static void book_switches(struct accounting *accounting, i32 tid)
{
	u64 willing = proc_status_number(tid, "voluntary_ctxt_switches:", 10);
	u64 forced = proc_status_number(tid, "nonvoluntary_ctxt_switches:", 10);

	if (willing != PROC_UNREADABLE && forced != PROC_UNREADABLE)
		book(accounting, tid, SWITCHES, willing + forced);
}

/* Unlike a thread's, this file also covers the threads that have ended. */
static bool read_process(i32 pid, struct proc_stat *stat)
{
	char text[1024];

	return file_read_text(text, sizeof(text), "/proc/%d/stat", pid) > 0 &&
	       proc_parse_stat(text, stat);
}

static void book_process(struct accounting *accounting, i32 pid)
{
	struct proc_stat stat;
	struct dir threads;

	if (!read_process(pid, &stat))
		return;
	book_stat(accounting, pid, &stat, sys_clock(PROCESS_CLOCK(pid)));
	proc_open_ids(&threads, pid);
	for (i32 tid; (tid = proc_next_id(&threads));)
		book_switches(accounting, tid);
}

/* Adds to `used` what it and the children that it has waited for have used. */
static void book_member(struct accounting *accounting, i32 pid, u64 *used)
{
	struct proc_stat stat;

	book_process(accounting, pid);
	if (!read_process(pid, &stat))
		return;
	used[TIME] += proc_ticks_ns(&stat) + proc_children_ns(&stat);
	used[MINOR_FAULTS] += stat.field[STAT_MINOR_FAULTS] + stat.field[STAT_MINOR_FAULTS + 1];
	used[MAJOR_FAULTS] += stat.field[STAT_MAJOR_FAULTS] + stat.field[STAT_MAJOR_FAULTS + 1];
}

static void book_system(struct accounting *accounting, u32 cpus)
{
	u64 faults = 0, major = 0, switches = 0;

	read_labelled("/proc/vmstat", "pgfault ", &faults);
	read_labelled("/proc/vmstat", "pgmajfault ", &major);
	read_labelled("/proc/stat", "ctxt ", &switches);
	book(accounting, 0, TIME, sys_now() * cpus);
	book(accounting, 0, MINOR_FAULTS, faults - MIN(major, faults));
	book(accounting, 0, MAJOR_FAULTS, major);
	book(accounting, 0, SWITCHES, switches);
}

static void read_reaped(u64 *used)
{
	struct rusage usage = { 0 };

	sys_children_usage(&usage);
	used[TIME] = counting_children_usage().cpu_ns;
	used[MINOR_FAULTS] = (u64)usage.ru_minflt;
	used[MAJOR_FAULTS] = (u64)usage.ru_majflt;
	used[SWITCHES] = (u64)usage.ru_nvcsw + (u64)usage.ru_nivcsw;
}

/* The books of single tasks miss those that lived between two looks; their parents' have them. */
static void book_command(struct accounting *accounting, const struct target *target)
{
	u64 used[QUANTITIES];
	struct dir processes;

	read_reaped(accounting->started ? used : accounting->reaped_before);
	if (!accounting->started)
		return;
	if (!target->command_ended)
		book_member(accounting, target->command_pid, used);
	proc_open_ids(&processes, 0);
	for (i32 pid; (pid = proc_next_id(&processes));)
		if (pid != target->command_pid && offspring_includes(&target->offspring, pid))
			book_member(accounting, pid, used);
	for (u32 i = 0; i < QUANTITIES; i++)
		accounting->reaped_total[i] =
			MAX(accounting->reaped_total[i], used[i] - accounting->reaped_before[i]);
}

static void book_roots(struct accounting *accounting, const struct target *target)
{
	struct proc_stat stat;

	vec_each(&target->roots, root) {
		if (target->follow) {
			book_process(accounting, root->pid);
		} else if (!proc_read_stat(root->pid, root->tid, &stat)) {
			book_stat(accounting, root->tid, &stat, 0);
			book_switches(accounting, root->tid);
		}
	}
}

int accounting_read(struct counting *counting, struct err *err)
{
	const struct target *target = &counting->target;
	struct accounting *accounting = counting->accounting;

	if (!accounting && !(accounting = counting->accounting = sys_alloc(sizeof(*accounting))))
		return err_memory(err);
	if (target->system)
		book_system(accounting, counting->slots.len);
	else if (target_is_command(target))
		book_command(accounting, target);
	else
		book_roots(accounting, target);
	accounting->started = true;
	return accounting->out_of_memory ? err_memory(err) : 0;
}

void accounting_free(struct accounting *accounting)
{
	if (accounting)
		table_free(&accounting->accounts);
	sys_free(accounting);
}
