#pragma once

#include "core/sys/types.h"

/* Makes descendants that lose their parent children of this process. Needs Linux 3.4. */
int sys_adopt_orphans(void);
/* A child that has ended, left for sys_wait to reap; 0 for none, or -ECHILD without children. */
int sys_ended_child(void);
