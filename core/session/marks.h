#pragma once

/*
 * Marks that a recorded command sends to its own recorder, which may hold no session. The recorder
 * keeps a pipe under a fixed number, and a descendant reaches that through /proc.
 */

#include "core/collect/collector.h"

/* Returns a descriptor, or less than 0. The command, forked by now, does not inherit it. */
int marks_listen(void);
void marks_take(int fd, struct collector *collector);
/* False if no ancestor of this process is a recorder that listens. */
bool marks_send(const char *text);
