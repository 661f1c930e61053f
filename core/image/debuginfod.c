//kconfig: config FEATURE_DEBUGINFOD
//kconfig:	bool "Get debug files from the servers in DEBUGINFOD_URLS"
//kconfig:	default SET_FULL
//kconfig:	depends on FEATURE_DEBUG_FILES
//kconfig:	help
//kconfig:	  Runs debuginfod-find, which does the downloading and keeps a cache.
#include "core/image/debuginfod.h"

#include <limits.h>

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/image/tool.h"
#include "core/sys/clock.h"
#include "core/sys/process.h"

#define SLOW_FAILURE_NS (10 * SECOND)

/* A server that does not answer would hold a report up again for each binary. */
static bool has_timed_out;

bool debuginfod_find(const char *kind, const char *build_id, char *path)
{
	const char *argv[] = { "debuginfod-find", kind, build_id, NULL }, *text;
	int output = -1, pid, status = 0;
	u64 start_ns = sys_now();
	struct lines lines;

	/* The id comes from a profile, and the tool takes anything else for a path or an option. */
	if (has_timed_out || !sys_env("DEBUGINFOD_URLS") || !build_id[0] ||
	    build_id[strspn(build_id, "0123456789abcdef")])
		return false;
	pid = tool_start(argv, &output);
	if (pid < 0)
		return false;
	lines_adopt(&lines, output);
	text = lines_next(&lines);
	text_copy(path, PATH_MAX, text ? text : "");
	lines_close(&lines);
	sys_wait(pid, &status, 0, NULL);
	has_timed_out = status && sys_now() - start_ns > SLOW_FAILURE_NS;
	return !status && path[0];
}
