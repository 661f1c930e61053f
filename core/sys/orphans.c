#include "core/sys/orphans.h"

#include <sys/prctl.h>
#include <sys/wait.h>

int sys_adopt_orphans(void)
{
	return (int)sys_result(prctl(PR_SET_CHILD_SUBREAPER, 1UL, 0UL, 0UL, 0UL));
}

int sys_ended_child(void)
{
	siginfo_t info = { 0 };

	if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT))
		return -errno;
	return info.si_code == CLD_TRAPPED ? 0 : info.si_pid; /* a tracer hears of stops too */
}
