//build: WAITS
#include "core/sys/mount.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "core/sys/types.h"

enum { CLOSE_ON_EXEC = 1, COMMAND_CREATE = 6 };

int sys_mount_privately(const char *type)
{
#ifdef SYS_fsopen
	int context = (int)sys_result(syscall(SYS_fsopen, type, CLOSE_ON_EXEC)), rc;

	if (context < 0)
		return context;
	rc = (int)sys_result(syscall(SYS_fsconfig, context, COMMAND_CREATE, NULL, NULL, 0));
	if (!rc)
		rc = (int)sys_result(syscall(SYS_fsmount, context, CLOSE_ON_EXEC, 0));
	close(context);
	return rc;
#else
	(void)type;
	return -ENOSYS;
#endif
}
