//build: APPLET_ANNOTATE APPLET_OPANNOTATE FEATURE_DEBUGINFOD
#include "core/image/tool.h"

#include "core/sys/file.h"
#include "core/sys/process.h"

int tool_start(const char **argv, int *output)
{
	int ends[2], pid = sys_pipe(ends, 0);

	if (pid < 0)
		return pid;
	pid = sys_fork();
	if (!pid) {
		int null = sys_open(AT_FDCWD, "/dev/null", O_RDWR, 0);

		if (sys_dup2(ends[1], STDOUT_FILENO) < 0)
			sys_exit(127);
		sys_dup2(null, STDIN_FILENO);
		sys_dup2(null, STDERR_FILENO);
		sys_exec((char *const *)argv);
		sys_exit(127);
	}
	sys_close(ends[1]);
	if (pid < 0)
		sys_close(ends[0]);
	*output = ends[0];
	return pid;
}
