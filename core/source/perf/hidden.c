//kconfig: config FEATURE_HIDDEN_PROGRAMS
//kconfig:	bool "name programs that the kernel hides from a recording"
//kconfig:	depends on SOURCE_PERF
//kconfig:	default SET_DEFAULT
//kconfig:	help
//kconfig:	  Without it, the time of a set-uid program is missing without a word.
/*
 * A process loses its events when it executes a file that is set-uid, has capabilities or cannot
 * be read. All that the kernel reports is an exit, so the sign is a process that outlives its exit.
 */

#include "core/base/text.h"
#include "core/source/perf/perf.h"

#define PF_EXITING 4

void perf_watch_for_hiding(struct perf_source *perf, const struct perf_event_header *record)
{
	const i32 *words = (const i32 *)(record + 1);
	struct proc_stat stat;

	/* A thread that executes a file ends the first thread, and goes on under its id. */
	if (record->type == PERF_RECORD_COMM && words[0] == perf->hidden.pid)
		perf->hidden.pid = 0;
	/* An exit starts with the pid, the parent's pid and the tid. */
	if (record->type != PERF_RECORD_EXIT || perf->source->target->system || words[0] <= 0 ||
	    words[0] != words[2] || proc_read_stat(words[0], words[0], &stat) ||
	    stat.field[STAT_FLAGS] & PF_EXITING)
		return;
	perf->hidden.pid = words[0];
	perf->hidden.drains = 0;
	TEXT_COPY(perf->hidden.name, stat.name);
}

void perf_report_hiding(struct perf_source *perf, bool at_once)
{
	/* One more drain brings the record that may clear it. */
	if (!perf->hidden.pid || (!at_once && !perf->hidden.drains++))
		return;
	perf->hidden.pid = 0;
	finding_add(sink_findings(perf->source->sink), FINDING_PROGRAM_HIDDEN, SEVERITY_WARNING,
		    "As root, record with -a, or attach with -p once it runs.",
		    "The time of %s and its children is missing: the kernel stops sampling at a "
		    "program that is set-uid, has capabilities or cannot be read.",
		    perf->hidden.name);
}
