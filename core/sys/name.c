#include "core/sys/name.h"

#include <sys/prctl.h>

void sys_set_name(const char *name)
{
	prctl(PR_SET_NAME, name, 0, 0, 0);
}
