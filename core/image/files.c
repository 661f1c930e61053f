#include "core/image/files.h"

#include <limits.h>

#include "core/base/text.h"
#include "core/sys/clock.h"
#include "core/sys/file.h"
#include "core/sys/memory.h"

struct file_stamp stamp_of(const struct stat *st)
{
	return (struct file_stamp){ st->st_ino, (u64)st->st_size,
				    (u64)st->st_mtim.tv_sec * SECOND + (u64)st->st_mtim.tv_nsec };
}

int open_regular(const char *path, int flags, struct stat *st)
{
	int rc = sys_stat(AT_FDCWD, path, st, 0), fd;

	if (rc < 0)
		return rc;
	if (!S_ISREG(st->st_mode))
		return -ENOEXEC;
	fd = sys_open(AT_FDCWD, path, flags | O_RDONLY | O_NONBLOCK, 0);
	rc = fd < 0 ? fd : sys_fstat(fd, st);
	if (!rc && S_ISREG(st->st_mode))
		return fd;
	sys_close(fd);
	return rc ? rc : -ENOEXEC;
}

static int open_in_apk(const char *path, const char *mark, struct stat *st,
		       struct apk_member *member)
{
	char archive[PATH_MAX];
	int fd;

	TEXT_FORMAT(archive, "%.*s", (int)(mark - path), path);
	fd = open_regular(archive, 0, st);
	if (fd < 0 || apk_find(fd, (u64)st->st_size, mark + strlen(APK_MARK), 0, member))
		return fd;
	sys_close(fd);
	return -ENOEXEC;
}

int elf_open_path(struct elf_file **elf, const char *path, struct file_stamp *stamp)
{
	struct stat st = { 0 };
	int fd = open_regular(path, 0, &st);
	struct apk_member member = { .bytes = (u64)st.st_size };

	if (ENABLED(FEATURE_APK) && fd == -ENOENT && strstr(path, APK_MARK))
		fd = open_in_apk(path, strstr(path, APK_MARK), &st, &member);
	*elf = NULL;
	*stamp = stamp_of(&st);
	return fd < 0 ? fd : elf_open(elf, fd, member.offset, member.bytes);
}

int open_process_memory(i32 pid)
{
	char path[32];

	TEXT_FORMAT(path, pid ? "/proc/%d/mem" : "/proc/self/mem", pid);
	return sys_open(AT_FDCWD, path, O_RDONLY, 0);
}

bool read_process(i32 pid, u64 address, void *to, size_t bytes)
{
	int fd = open_process_memory(pid);
	long got = sys_pread(fd, to, bytes, address);

	sys_close(fd);
	return got == (long)bytes;
}

struct elf_file *elf_open_from_process(i32 pid, u64 address, size_t bytes)
{
	u8 *copy = sys_alloc(bytes);
	struct elf_file *elf;

	if (!copy)
		return NULL;
	read_process(pid, address, copy, bytes);
	elf_open_memory(&elf, copy, bytes);
	return elf;
}
