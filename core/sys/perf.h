#pragma once

#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include "core/sys/types.h"

/* Sets attr->size. The descriptor closes on exec. Control it with sys_ioctl and sys_read. */
int sys_perf_open(struct perf_event_attr *attr, int pid, int cpu, int group);
