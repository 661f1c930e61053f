#pragma once

/* The calls that only the old OProfile driver needs. */

#include "core/sys/types.h"

int sys_mount(const char *type, const char *path);
int sys_lookup_dcookie(u64 cookie, char *path, size_t size);
u64 sys_tick_ns(void); /* 0 before Linux 2.6.32 */
