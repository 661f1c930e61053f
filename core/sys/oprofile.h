#pragma once

/* The calls that only the old OProfile driver needs. */

#include "core/sys/types.h"

int sys_mount(const char *type, const char *path);
int sys_lookup_dcookie(u64 cookie, char *path, size_t size);
int sys_unmount(const char *path);
int sys_remove_module(const char *name); /* unless it is in use */
