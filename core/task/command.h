#pragma once

/* The part of a target that opbox starts itself. */

#include "core/task/target.h"

/* Forks the command, which waits for command_release. */
int command_hold(struct target *target, const struct target_request *request, struct err *err);
int command_release(struct target *target, struct err *err); /* returns once it is executed */
bool command_reap(struct target *target, bool block);        /* whether it has ended */
/* The command has ended, and so has what it left running, or that has fallen idle. */
bool command_work_is_over(struct target *target);

/* Returns when the command ends, at `until_ns`, or with a signal that asks opbox to stop. */
int command_wait(struct target *target, u64 until_ns);
/* The signal to end it with; 0 if it has ended, or if the terminal has given it one. */
int command_due_signal(const struct target *target);
void command_kill(struct target *target); /* and reaps it */
