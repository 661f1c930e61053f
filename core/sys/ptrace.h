#pragma once

/* What it takes to stop another thread for a moment, at an exact time. */

#include <signal.h>
#include <sys/ptrace.h>

#include "core/sys/types.h"

int sys_ptrace(int request, int tid, unsigned long address, unsigned long data);
/*
 * Sends SIGALRM after that time, or with 0 never. Linux 2.6.22 times poll in whole ticks, and 3.3
 * still does so for sigtimedwait; this timer is as fine as the clock on all.
 */
void sys_set_alarm(u64 ns);
/*
 * SEIZE or ATTACH, given up with -ETIMEDOUT after that time. It may have succeeded even then.
 * It cancels the alarm.
 */
int sys_ptrace_within(int request, int tid, u32 microseconds);
int sys_signal_thread(int pid, int tid, int signal);
/* Holds back SIGCHLD, SIGALRM and the terminal's stop signals, or lets them through again. */
void sys_hold_job_signals(bool hold);
void sys_await_child_signal(u64 ns);   /* or the alarm, while they are held back; takes it */
void sys_ask_for_prompt_wakeups(void); /* as far as that needs no privilege */
