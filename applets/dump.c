//kconfig: config APPLET_DUMP
//kconfig:	bool "dump: write the running collector's samples"
//kconfig:	default y
#include "applets/steering.h"

static int run_dump(void *steering, char **operands, struct err *err)
{
	(void)operands;
	return steer_collector(steering, false, err);
}

static const struct option dump_options[] = {
	OPTION(TEXT, 'o', "output", struct steering, output, "FILE",
	       "write a whole copy there instead"),
	OPTIONS_OF(session_options, struct steering, session_dir),
	OPTIONS_END,
};

APPLET(dump, .name = "dump", .summary = "Write all samples so far to the profile.",
       .usage = "[OPTIONS]", .example = "opbox dump && opbox report", .options = dump_options,
       .request_bytes = sizeof(struct steering), .run = run_dump);
