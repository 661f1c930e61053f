/* A kernel before 3.4, where an orphan always becomes a child of init. */
#include "core/sys/orphans.h"

int __wrap_sys_adopt_orphans(void)
{
	return -EINVAL;
}
