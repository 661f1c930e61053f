//kconfig: config APPLET_STOP
//kconfig:	bool "stop: end the running collector"
//kconfig:	default y
#include "applets/steering.h"

static int run_stop(void *session_dir, char **operands, struct err *err)
{
	(void)operands;
	return steer_collector(*(const char **)session_dir, true, err);
}

APPLET(stop, .name = "stop", .summary = "Write the profile and end the collector.",
       .usage = "[OPTIONS]", .example = "opbox stop && opbox report", .options = session_options,
       .request_bytes = sizeof(const char *), .run = run_stop);
