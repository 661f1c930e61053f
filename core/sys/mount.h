#pragma once

/* A descriptor for a new mount of that type, which no process but this one sees (Linux 5.2). */
int sys_mount_privately(const char *type);
