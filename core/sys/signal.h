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
