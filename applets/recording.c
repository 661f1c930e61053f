#include "applets/recording.h"

#define TARGET(kind, letter, name, field, value, help)                                             \
	OPTION(kind, letter, name, struct target_request, field, value, help)
#define RECORDING(kind, letter, name, field, value, help)                                          \
	OPTION(kind, letter, name, struct recording, field, value, help)

const struct option target_options[] = {
	TARGET(FLAG, 'a', "all-cpus", system, "", "the whole system"),
	TARGET(LIST, 'p', "pid", processes, "PID,...", "running processes, by pid or name"),
	TARGET(FLAG, 0, "wait", wait, "", "wait for a named process to start"),
	OPTION_IF(FEATURE_APP, TEXT, 0, "app", struct target_request, app, "PACKAGE",
		  "an Android app, once it runs"),
	TARGET(LIST, 't', "tid", threads, "TID,...", "single threads"),
	TARGET(TEXT, 'C', "cpu", cpus, "CPUS", "these CPUs, such as 0,2-3"),
	TARGET(DURATION, 0, "duration", duration_ns, "SECONDS", "end after this long"),
	OPTIONS_END,
};

const struct option recording_options[] = {
	OPTIONS_OF(target_options, struct recording, target),
	OPTION_IF(FEATURE_FOLLOW, FLAG, 0, "follow", struct recording, target.follow_names, "",
		  "with -p NAME: go on across its exits and restarts"),
	RECORDING(LIST, 'e', "event", events, "EVENT", "NAME[:PERIOD][:u|:k] (default cycles)"),
	RECORDING(COUNT, 'F', "freq", rate_hz, "HZ", "mean samples a second (default 1000)"),
	RECORDING(COUNT, 'c', "count", period, "PERIOD", "mean events between samples"),
	RECORDING(FLAG, 0, "fixed-period", fixed_period, "", "do not vary the period"),
	RECORDING(TEXT, 0, "interval", interval, "MIN..MAX", "gaps from a range, as 10ms..100ms"),
	RECORDING(FLAG, 'g', "stacks", stacks, "", "record call stacks"),
	OPTION_IF(WAITS, FLAG, 0, "off-cpu", struct recording, off_cpu, "",
		  "also record where threads wait; implies -g"),
	RECORDING(TEXT, 0, "unwind", unwind, "HOW", "stacks by auto, fp or table"),
	OPTION_SECOND_NAME(TEXT, 0, "call-graph", struct recording, unwind, "HOW"), /* perf's */
	RECORDING(SIZE, 0, "stack-size", stack_bytes, "SIZE", "stack to copy for each sample"),
	RECORDING(TEXT, 0, "source", source, "NAME", "auto, perf, oprofile or poll"),
	RECORDING(FLAG, 0, "strict", strict, "", "fail on a substitution or a warning"),
	RECORDING(COUNT, 'r', "realtime", priority, "PRIORITY", "collect at real-time priority"),
	RECORDING(SIZE, 0, "max-memory", max_memory, "SIZE", "memory for counts (default 16M)"),
	RECORDING(SIZE, 0, "max-size", max_size, "SIZE", "end at this file size (default 64M)"),
	RECORDING(TEXT, 0, "timeline", timeline, "SIZE", "times to keep (default 1M; 0: none)"),
	RECORDING(DURATION, 0, "flush", flush_ns, "SECONDS", "time between writes (default 2)"),
	OPTIONS_END,
};
