#pragma once

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/sys/types.h"

/* A `dir` is a directory's descriptor or AT_FDCWD. Every new descriptor closes on exec. */
int sys_open(int dir, const char *path, int flags, unsigned mode);
void sys_close(int fd); /* ignores a negative fd */
long sys_read(int fd, void *to, size_t bytes);
long sys_pread(int fd, void *to, size_t bytes, u64 offset);
long sys_write(int fd, const void *from, size_t bytes);
int sys_seek(int fd, u64 offset);
int sys_seek_data(int fd, u64 from, u64 *data); /* past a hole; since Linux 3.1 */
int sys_truncate(int fd, u64 bytes);
int sys_reserve(int fd, u64 offset, u64 bytes); /* room on the disk; the size stays */
int sys_fsync(int fd);
int sys_fstat(int fd, struct stat *st);
int sys_stat(int dir, const char *path, struct stat *st, int flags);
int sys_access(const char *path, int mode);
int sys_rename(int from_dir, const char *from, int to_dir, const char *to);
int sys_unlink(int dir, const char *path, int flags);
int sys_mkdir(int dir, const char *path, unsigned mode);
int sys_symlink(const char *target, const char *path);
int sys_readlink(const char *path, char *to, size_t size); /* ends the text with a NUL */
int sys_realpath(const char *path, char *to);              /* `to` holds PATH_MAX bytes */
int sys_readlink_at(int dir, const char *path, char *to, size_t size);
int sys_chdir(const char *path);
int sys_getdents(int fd, void *to, size_t bytes);
int sys_pipe(int fds[2], int flags);
int sys_dup2(int from, int to);
int sys_fcntl(int fd, int command, unsigned long argument);
int sys_ioctl(int fd, unsigned long request, unsigned long argument);
int sys_poll(struct pollfd *fds, size_t count, int timeout_ms); /* 0 when a signal came */
bool sys_is_terminal(int fd);
bool sys_is_in_memory(int fd); /* on tmpfs or ramfs */
