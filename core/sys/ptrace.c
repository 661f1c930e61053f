#include "core/sys/ptrace.h"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/sys/clock.h"

int sys_ptrace(int request, int tid, unsigned long address, unsigned long data)
{
	return (int)sys_result(syscall(SYS_ptrace, request, tid, address, data));
}

int sys_signal_thread(int pid, int tid, int signal)
{
	return (int)sys_result(syscall(SYS_tgkill, pid, tid, signal));
}

void sys_hold_job_signals(bool hold)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	sigaddset(&set, SIGTSTP);
	sigaddset(&set, SIGTTIN);
	sigaddset(&set, SIGTTOU);
	sigprocmask(hold ? SIG_BLOCK : SIG_UNBLOCK, &set, NULL);
}

void sys_await_child_signal(u64 ns)
{
	struct timespec time = { .tv_sec = (time_t)(ns / SECOND), .tv_nsec = (long)(ns % SECOND) };
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	sigtimedwait(&set, NULL, &time);
}

void sys_set_timer_slack(u64 ns)
{
	prctl(PR_SET_TIMERSLACK, (unsigned long)ns, 0UL, 0UL, 0UL);
}
