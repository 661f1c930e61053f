#include "core/sys/ptrace.h"

#include <setjmp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "core/sys/clock.h"

int sys_ptrace(int request, int tid, unsigned long address, unsigned long data)
{
	return (int)sys_result(syscall(SYS_ptrace, request, tid, address, data));
}

void sys_set_alarm(u64 ns)
{
	u64 us = (ns + MICROSECOND - 1) / MICROSECOND;
	struct itimerval timer = { .it_value = { (time_t)(us / 1000000), (long)(us % 1000000) } };

	setitimer(ITIMER_REAL, &timer, NULL);
}

static sigjmp_buf give_up;

/* The kernel restarts these requests after any handler that returns. */
static void on_alarm(int signal)
{
	siglongjmp(give_up, signal);
}

int sys_ptrace_within(int request, int tid, u32 microseconds)
{
	struct sigaction action = { .sa_handler = on_alarm, .sa_flags = SA_NODEFER }, before;
	volatile int rc = -ETIMEDOUT;
	sigset_t alarm, held;

	/* An earlier alarm must have gone to its own handler before this one is in place. */
	sys_set_alarm(0);
	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	sigprocmask(SIG_UNBLOCK, &alarm, &held);
	sigaction(SIGALRM, &action, &before);
	if (!sigsetjmp(give_up, 0)) {
		sys_set_alarm(microseconds * MICROSECOND);
		rc = sys_ptrace(request, tid, 0, 0);
		sys_set_alarm(0);
	}
	sigaction(SIGALRM, &before, NULL);
	sigprocmask(SIG_SETMASK, &held, NULL);
	return rc;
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
	sigaddset(&set, SIGALRM);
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
	sigaddset(&set, SIGALRM);
	sigtimedwait(&set, NULL, &time);
}

void sys_ask_for_prompt_wakeups(void)
{
	struct {
		u32 size, policy;
		u64 flags;
		i32 nice;
		u32 priority;
		u64 slice_ns, deadline_ns, period_ns;
	} attr;

	/* With slack, our timer may be put off to fire together with a target's. */
	prctl(PR_SET_TIMERSLACK, 1UL, 0UL, 0UL, 0UL);
	/* Since Linux 6.12, a waking task takes the CPU at once only if its slice is the shorter. */
	if (!syscall(SYS_sched_getattr, 0, &attr, sizeof(attr), 0)) {
		attr.slice_ns = 100 * MICROSECOND;
		syscall(SYS_sched_setattr, 0, &attr, 0);
	}
}
