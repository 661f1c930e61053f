#include "core/sys/usage.h"

int sys_children_usage(struct rusage *usage)
{
	return (int)sys_result(getrusage(RUSAGE_CHILDREN, usage));
}
