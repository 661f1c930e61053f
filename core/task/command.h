#pragma once

/* The part of a target that opbox starts itself. */

#include "core/task/target.h"

/* Forks the command, which waits for target_release. */
int command_hold(struct target *target, const struct target_request *request, struct err *err);
bool command_reap(struct target *target, bool block); /* whether it has ended */
