//kconfig: config APPLET_DUMP
//kconfig:	bool "dump: write the running collector's samples"
//kconfig:	default y
#include "applets/steering.h"

static int run_dump(void *session_dir, char **operands, struct err *err)
{
	(void)operands;
	return steer_collector(*(const char **)session_dir, false, err);
}

APPLET(dump, .name = "dump", .summary = "Write all samples so far to the profile.",
       .usage = "[OPTIONS]", .example = "opbox dump && opbox report", .options = session_options,
       .request_bytes = sizeof(const char *), .run = run_dump);
