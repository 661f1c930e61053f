//build: APPLET_OPCONTROL FEATURE_APP
#include "core/task/child.h"

#include "core/sys/file.h"
#include "core/sys/process.h"
#include "core/sys/signal.h"

int child_start(const char *const *argv, int input, int output, int errors)
{
	const int fds[] = { input, output, errors };
	int pid = sys_fork();

	if (pid)
		return pid;
	sys_signal_restore();
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fds[fd] >= 0)
			sys_dup2(fds[fd], fd);
	sys_exec((char *const *)(uintptr_t)argv);
	sys_exit(127);
}

int child_wait(int pid)
{
	int status = 0, rc = pid < 0 ? pid : sys_wait(pid, &status, 0, NULL);

	return rc < 0 ? rc : WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
