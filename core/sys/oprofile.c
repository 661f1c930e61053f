//build: SOURCE_OPROFILE
#include "core/sys/oprofile.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

int sys_mount(const char *type, const char *path)
{
	return (int)sys_result(mount("nodev", path, type, 0, NULL));
}

int sys_lookup_dcookie(u64 cookie, char *path, size_t size)
{
	/* On 32 bits the cookie takes two arguments, in the order of its halves in memory. */
	union {
		u64 whole;
		unsigned long words[2];
	} split = { cookie };

	if (sizeof(long) == sizeof(cookie))
		return (int)sys_result(syscall(SYS_lookup_dcookie, split.words[0], path, size));
	return (int)sys_result(
		syscall(SYS_lookup_dcookie, split.words[0], split.words[1], path, size));
}

int sys_unmount(const char *path)
{
	return (int)sys_result(umount(path));
}

int sys_remove_module(const char *name)
{
	return (int)sys_result(syscall(SYS_delete_module, name, O_NONBLOCK));
}
