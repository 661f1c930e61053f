#pragma once

#include <signal.h>

#include "core/sys/types.h"

/*
 * Signals as events for a poll loop, on kernels without signalfd: a caught signal is remembered
 * and makes one descriptor readable. Only signals below 32 are handled.
 */
int sys_signal_catch(int signal); /* returns the descriptor to poll */
bool sys_signal_take(int signal); /* whether it came since the last call */
void sys_signal_drain(void);      /* call after poll and before sys_signal_take */
void sys_signal_ignore(int signal);
bool sys_signal_is_ignored(int signal); /* as under nohup */
void sys_signal_restore(void); /* in a forked child: puts back what this process inherited */

/* The signals that ask opbox to stop: SIGINT, SIGTERM and, unless it is ignored, SIGHUP. */
int sys_stop_catch(void); /* returns the descriptor to poll */
int sys_stop_take(void);  /* one that came since the last call, or 0 */
/* The latest was a Ctrl-C, which the terminal gives to the whole process group. */
bool sys_stop_was_typed(void);
/*
 * How many of `bytes` can be written to `fd` without turning deaf to those signals. Waits for a
 * reader that has stalled, but once one of them has come only for 3 s; then it returns 0.
 */
size_t sys_stop_await_room(int fd, size_t bytes);
