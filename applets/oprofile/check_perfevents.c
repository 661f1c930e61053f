//kconfig: config APPLET_OP_CHECK_PERFEVENTS
//kconfig:	bool "op-check-perfevents: say whether perf_event can be used"
//kconfig:	default SET_FULL
//kconfig:	select FEATURE_OPROFILE_NAMES
#include "applets/oprofile/common.h"
#include "core/event/event.h"

struct check_request {
	bool verbose;
};

static const struct option check_options[] = {
	OPTION(FLAG, 'v', "verbose", struct check_request, verbose, "", "say what was found"),
	OPTIONS_END,
};

static int check_run(void *data, char **operands, struct err *err)
{
	const struct check_request *request = data;
	struct machine machine = { 0 };

	(void)operands;
	machine_negotiate(&machine);
	if (request->verbose && machine.perf.refusal) {
		machine_explain(&machine, machine.perf.refusal, 0, err);
		applet_say("perf_event_open failed: %s", err->text);
	} else if (request->verbose) {
		out_text(&standard_output, "perf_event can be used\n");
	}
	return -machine.perf.refusal;
}

APPLET(op_check_perfevents, .name = "op-check-perfevents",
       .summary = "Exit with 0, or with the errno of perf_event_open", .usage = "[-v]",
       .example = "op-check-perfevents && operf ./program", .options = check_options,
       .request_bytes = sizeof(struct check_request), .run = check_run, .main = op_main);
