//kconfig: config APPLET_OPERF
//kconfig:	bool "operf: record, in OProfile's way"
//kconfig:	default SET_FULL
//kconfig:	select FEATURE_OPROFILE_NAMES
#include <limits.h>

#include "applets/command.h"
#include "applets/oprofile/common.h"
#include "applets/oprofile/recording.h"
#include "core/base/text.h"
#include "core/session/control.h"
#include "core/sys/memory.h"
#include "core/sys/process.h"

#define PREVIOUS_PROFILE "samples/previous/" OPROFILE_FILE

enum { EXIT_RECORDING_FAILED = 2 };

struct operf_request {
	struct recording recording;
	word_list specs;
	const char *session_dir, *vmlinux, *verbose;
	bool append, by_thread, by_cpu, lazy, version, help;
};

#define OPERF(kind, letter, name, field, value, help)                                              \
	OPTION(kind, letter, name, struct operf_request, field, value, help)

static const struct option operf_options[] = {
	OPERF(LIST, 'e', "events", specs, "SPEC,...", "NAME:COUNT[:MASK[:KERNEL[:USER]]]"),
	OPERF(LIST, 'p', "pid", recording.target.processes, "PID", "a running process"),
	OPERF(FLAG, 's', "system-wide", recording.target.system, "", "the whole system"),
	OPERF(FLAG, 'g', "callgraph", recording.stacks, "", "record call stacks"),
	OPERF(TEXT, 'd', "session-dir", session_dir, "DIR", "in place of ./oprofile_data"),
	OPERF(FLAG, 'a', "append", append, "", "add to the current samples"),
	OPERF(TEXT, 'k', "vmlinux", vmlinux, "FILE", "names for a kernel without kallsyms"),
	OPERF(FLAG, 't', "separate-thread", by_thread, "", "opreport shows each thread"),
	OPERF(FLAG, 'c', "separate-cpu", by_cpu, "", "opreport shows each CPU"),
	OPERF(FLAG, 'l', "lazy-conversion", lazy, "", "has no effect"),
	OPERF(TEXT, 'V', "verbose", verbose, "LIST", "has no effect"),
	OPERF(FLAG, 'v', "version", version, "", "print the version"),
	OPERF(FLAG, 'h', "help", help, "", ""),
	OPERF(FLAG, 'u', "usage", help, "", ""),
	OPTIONS_END,
};

static const struct applet applet_operf;

struct operf {
	struct op_events events;
	const char *event_words[OP_MAX_EVENTS];
	struct recording recording;
	struct session session;
	struct collector collector;
};

static int choose_events(struct op_events *events, const struct operf_request *request,
			 struct err *err)
{
	struct machine machine = { 0 };

	machine_find_cores(&machine);
	if (op_events_parse(events, &machine, &request->specs, OP_SAMPLED, err))
		return -1;
	return op_events_settle(events, &machine, !request->specs.len, request->recording.stacks,
				err);
}

static int take_session(struct session *session, const struct operf_request *request,
			struct store_place *place, struct err *err)
{
	const char *given = request->session_dir;

	if (session_open(session, given ? given : OPERF_DIR, !given, err) ||
	    session_lock(session, err) || session_prepare(session, OPROFILE_PROFILE, err))
		return -1;
	*place = (struct store_place){ .dir = session->dir,
				       .name = OPROFILE_PROFILE,
				       .append = request->append };
	if (request->append || !store_is_due(session->dir, OPROFILE_PROFILE))
		return 0;
	place->keep_as = PREVIOUS_PROFILE;
	return session_prepare(session, PREVIOUS_PROFILE, err);
}

static void tell_of_command(const struct collector *collector)
{
	const struct target *target = &collector->target;

	if (target->stop_signal)
		return;
	if (target->exit_signal)
		applet_say("profiled app killed by signal %d", target->exit_signal);
	else if (target->exit_status)
		applet_say("profiled app exited with the following status: %d",
			   target->exit_status);
}

static int collect(struct operf *operf, struct err *err)
{
	struct collector *collector = &operf->collector;
	int rc = 0;

	if (!collector->target.command_pid) {
		out_printf(&standard_output,
			   "operf: Press Ctl-c or 'kill -SIGINT %d' to stop profiling\n",
			   sys_pid());
		out_flush(&standard_output);
	}
	applet_say("operf: Profiler started");
	while (!collector->ended && !rc) {
		op_show_findings(&collector->segment.profile.findings);
		rc = collector_run(collector, ~0ULL, err);
		session_serve(&operf->session, collector);
	}
	rc = session_finish(&operf->session, collector, rc, err);
	op_show_findings(&collector->segment.profile.findings);
	if (!rc && *collector->segment.rescued_as)
		applet_say("operf: the session directory is gone, so the profile is saved as %s",
			   collector->segment.rescued_as);
	if (rc)
		op_fail("operf", err);
	else
		tell_of_command(collector);
	part_with_command("operf", &collector->target, PART_LATER, NULL);
	if (rc)
		return EXIT_RECORDING_FAILED;
	out_text(&standard_error, "\nProfiling done.\n");
	return EXIT_DONE;
}

static int record(struct operf *operf, const struct operf_request *request, struct err *err)
{
	struct collector *collector = &operf->collector;
	struct store_place place;
	char vmlinux[PATH_MAX];
	struct op_view view = { .separation = OP_BY_LIB | OP_BY_KERNEL |
					      (request->by_thread ? OP_BY_THREAD : 0U) |
					      (request->by_cpu ? OP_BY_CPU : 0U),
				.vmlinux = request->vmlinux ? vmlinux : NULL };
	int rc = request->vmlinux ? sys_realpath(request->vmlinux, vmlinux) : 0;

	if (rc)
		return err_sys(err, rc, "find the vmlinux file %s", request->vmlinux);
	if (collector_open(collector, &operf->recording, err) ||
	    op_note_view(&collector->segment.profile.run, &view, err) ||
	    take_session(&operf->session, request, &place, err) ||
	    collector_start(collector, &place, err))
		return part_with_command("operf", &collector->target, PART_LATER, err) < 0
			       ? -1
			       : EXIT_FAILED;
	return collect(operf, err);
}

static int run_operf(void *parsed, char **operands, struct err *err)
{
	const struct operf_request *request = parsed;
	const struct target_request *target = &request->recording.target;
	struct operf *operf;
	int status;

	if (request->version)
		return op_write_version("operf");
	if (request->help) {
		applet_write_help(&applet_operf, &standard_error);
		return EXIT_FAILED;
	}
	if ((*operands != NULL) + target->system + (target->processes.len != 0) != 1)
		return err_usage(err, "give exactly one of a command, --pid and --system-wide");

	operf = sys_alloc(sizeof(*operf));
	if (!operf)
		return err_memory(err);
	operf->session = NO_SESSION;
	status = choose_events(&operf->events, request, err);
	if (!status) {
		operf->recording = request->recording;
		operf->recording.events = op_event_words(&operf->events, operf->event_words);
		operf->recording.target.command = *operands ? operands : NULL;
		status = record(operf, request, err);
		collector_close(&operf->collector);
	}
	session_close(&operf->session);
	sys_free(operf);
	return status;
}

APPLET(operf, .name = "operf", .summary = "Record a profile, in OProfile's way.",
       .usage = "[OPTIONS] COMMAND... | --pid PID | --system-wide",
       .example = "operf -g ./kettle && opreport -l", .options = operf_options,
       .style = OPTIONS_THEN_COMMAND | OPTIONS_BY_PREFIX,
       .request_bytes = sizeof(struct operf_request), .run = run_operf, .main = op_main);
