#include "core/sys/file.h"

#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statfs.h>
#include <sys/syscall.h>

/* Signal handlers are installed with SA_RESTART, so only poll ever sees EINTR. */

int sys_open(int dir, const char *path, int flags, unsigned mode)
{
	int fd = (int)sys_result(openat(dir, path, flags | O_CLOEXEC | O_NOCTTY, mode));

	if (fd >= 0) /* Linux 2.6.22 ignores O_CLOEXEC */
		fcntl(fd, F_SETFD, FD_CLOEXEC);
	return fd;
}

void sys_close(int fd)
{
	if (fd >= 0)
		close(fd);
}

long sys_read(int fd, void *to, size_t bytes)
{
	return sys_result(read(fd, to, bytes));
}

long sys_pread(int fd, void *to, size_t bytes, u64 offset)
{
	return sys_result(pread(fd, to, bytes, (off_t)offset));
}

long sys_write(int fd, const void *from, size_t bytes)
{
	return sys_result(write(fd, from, bytes));
}

int sys_seek(int fd, u64 offset)
{
	return lseek(fd, (off_t)offset, SEEK_SET) == -1 ? -errno : 0;
}

int sys_seek_data(int fd, u64 from, u64 *data)
{
	off_t found = lseek(fd, (off_t)from, SEEK_DATA);

	*data = (u64)found;
	return found == -1 ? -errno : 0;
}

int sys_truncate(int fd, u64 bytes)
{
	return (int)sys_result(ftruncate(fd, (off_t)bytes));
}

int sys_reserve(int fd, u64 offset, u64 bytes)
{
	return (int)sys_result(fallocate(fd, FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)bytes));
}

int sys_fsync(int fd)
{
	return (int)sys_result(fsync(fd));
}

int sys_fstat(int fd, struct stat *st)
{
	return (int)sys_result(fstat(fd, st));
}

int sys_stat(int dir, const char *path, struct stat *st, int flags)
{
	return (int)sys_result(fstatat(dir, path, st, flags));
}

int sys_access(const char *path, int mode)
{
	return (int)sys_result(access(path, mode));
}

int sys_rename(int from_dir, const char *from, int to_dir, const char *to)
{
	return (int)sys_result(renameat(from_dir, from, to_dir, to));
}

int sys_unlink(int dir, const char *path, int flags)
{
	return (int)sys_result(unlinkat(dir, path, flags));
}

int sys_mkdir(int dir, const char *path, unsigned mode)
{
	return (int)sys_result(mkdirat(dir, path, mode));
}

int sys_symlink(const char *target, const char *path)
{
	return (int)sys_result(symlink(target, path));
}

int sys_readlink_at(int dir, const char *path, char *to, size_t size)
{
	long length = sys_result(readlinkat(dir, path, to, size - 1));

	to[length < 0 ? 0 : length] = 0;
	return (int)length;
}

int sys_readlink(const char *path, char *to, size_t size)
{
	return sys_readlink_at(AT_FDCWD, path, to, size);
}

int sys_realpath(const char *path, char *to)
{
	return realpath(path, to) ? 0 : -errno;
}

int sys_chdir(const char *path)
{
	return (int)sys_result(chdir(path));
}

int sys_getdents(int fd, void *to, size_t bytes)
{
	return (int)sys_result(syscall(SYS_getdents64, fd, to, bytes));
}

int sys_pipe(int fds[2], int flags)
{
	return (int)sys_result(pipe2(fds, flags | O_CLOEXEC));
}

int sys_dup2(int from, int to)
{
	return (int)sys_result(dup2(from, to));
}

int sys_fcntl(int fd, int command, unsigned long argument)
{
	return (int)sys_result(fcntl(fd, command, argument));
}

int sys_ioctl(int fd, unsigned long request, unsigned long argument)
{
	return (int)sys_result(syscall(SYS_ioctl, fd, request, argument));
}

int sys_poll(struct pollfd *fds, size_t count, int timeout_ms)
{
	int rc = (int)sys_result(poll(fds, count, timeout_ms));

	return rc == -EINTR ? 0 : rc;
}

bool sys_is_terminal(int fd)
{
	return isatty(fd);
}

bool sys_is_in_memory(int fd)
{
	struct statfs system;

	return !fstatfs(fd, &system) &&
	       ((u32)system.f_type == TMPFS_MAGIC || (u32)system.f_type == RAMFS_MAGIC);
}
