//kconfig: config APPLET_STOP
//kconfig:	bool "stop: end the running collector"
//kconfig:	default y
#include "applets/steering.h"

static int run_stop(void *steering, char **operands, struct err *err)
{
	(void)operands;
	return steer_collector(steering, true, err);
}

static const struct option stop_options[] = {
	OPTION(FLAG, 0, "discard", struct steering, discard, "",
	       "give up what a full disk cannot take"),
	OPTIONS_OF(session_options, struct steering, session_dir),
	OPTIONS_END,
};

APPLET(stop, .name = "stop", .summary = "Write the profile and end the collector.",
       .usage = "[OPTIONS]", .example = "opbox stop && opbox report", .options = stop_options,
       .request_bytes = sizeof(struct steering), .run = run_stop);
