//build: SOURCE_PERF
/*
 * A process loses its events when it executes a file that is set-uid, has capabilities or cannot
 * be read. All that the kernel reports is an exit. So the signs are an exit between an exec and its
 * first mapping, and, on kernels that do not mark an exec, a process that outlives its exit.
 */

#include "core/base/text.h"
#include "core/source/perf/perf.h"

#define PF_EXITING 4

static void report(const struct perf_source *perf, const char *name)
{
	finding_add(sink_findings(perf->source->sink), FINDING_PROGRAM_HIDDEN, SEVERITY_WARNING,
		    "As root, record with -a, or attach with -p once it runs.",
		    "The time of %s and its children is missing: the kernel stops sampling at a "
		    "program that is set-uid, has capabilities or cannot be read.",
		    name);
}

static bool is_running(i32 pid, struct proc_stat *stat)
{
	return pid > 0 && !proc_read_stat(pid, pid, stat) &&
	       !(stat->field[STAT_FLAGS] & PF_EXITING);
}

static void take_exit(struct perf_source *perf, i32 pid)
{
	struct hiding *hiding = &perf->hiding;
	struct proc_stat stat;

	if (pid == hiding->executing.pid)
		report(perf, hiding->executing.name);
	if (!is_running(pid, &stat))
		return;
	hiding->suspect.pid = pid;
	TEXT_COPY(hiding->suspect.name, stat.name);
	hiding->start_time = stat.field[STAT_START_TIME];
	hiding->drains = 0;
}

void perf_watch_for_hiding(struct perf_source *perf, const struct post *post,
			   const struct perf_event_header *record)
{
	struct hiding *hiding = &perf->hiding;
	const i32 *words =
		(const i32 *)(record + 1); /* each of these records starts with the pid */

	if (perf->source->target->system || words[0] <= 0)
		return;
	if (record->type == PERF_RECORD_EXIT && words[0] == words[2])
		take_exit(perf, words[0]);
	if (words[0] == hiding->executing.pid)
		hiding->executing.pid = 0;
	if (record->type != PERF_RECORD_COMM)
		return;
	/* A thread that executes a file ends the first thread, and goes on under its id. */
	if (words[0] == hiding->suspect.pid)
		hiding->suspect.pid = 0;
	/* A full ring may have lost the mapping. */
	if ((record->misc & PERF_RECORD_MISC_COMM_EXEC) && !post->full) {
		hiding->executing.pid = words[0];
		TEXT_COPY(hiding->executing.name, (const char *)&words[2]);
	}
}

void perf_report_hiding(struct perf_source *perf, bool at_once)
{
	struct hiding *hiding = &perf->hiding;

	/* One more drain brings the record that may clear it. */
	if (!hiding->suspect.pid || (!at_once && !hiding->drains++))
		return;
	report(perf, hiding->suspect.name);
	hiding->reported_pid = hiding->suspect.pid;
	hiding->suspect.pid = 0;
}

void perf_report_hiding_again(struct perf_source *perf)
{
	struct proc_stat stat;

	if (is_running(perf->hiding.reported_pid, &stat) &&
	    stat.field[STAT_START_TIME] == perf->hiding.start_time)
		report(perf, stat.name);
}
