#include "core/sys/vdso.h"

#include <sys/auxv.h>

uintptr_t sys_vdso_address(void)
{
	return getauxval(AT_SYSINFO_EHDR);
}
