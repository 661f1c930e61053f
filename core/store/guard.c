#include "core/store/guard.h"

#include <limits.h>

#include "core/base/text.h"
#include "core/sys/process.h"

static int lock_call(int fd, int command, short type, u32 byte, struct flock *lock)
{
	*lock = (struct flock){ .l_type = type, .l_start = byte, .l_len = 1 };
	return sys_fcntl(fd, command, (unsigned long)lock);
}

int lock_take(int fd, u32 byte)
{
	struct flock lock;

	return lock_call(fd, F_SETLK, F_WRLCK, byte, &lock);
}

int lock_holder(int fd, u32 byte)
{
	struct flock lock;
	int rc = lock_call(fd, F_GETLK, F_RDLCK, byte, &lock);

	if (rc < 0 || lock.l_type == F_UNLCK)
		return rc;
	return lock.l_pid > 0 ? lock.l_pid : UNSEEN_PID;
}

int guard_link(const struct stat *st, const char *name, struct err *err)
{
	if (S_ISLNK(st->st_mode) && st->st_uid && st->st_uid != sys_user())
		return err_set(err, "%s is another user's link; give the real path", name);
	return 0;
}

int guard_links(int dir, const char *path, struct err *err)
{
	char part[PATH_MAX], name[PATH_MAX], target[PATH_MAX];
	bool fits = TEXT_COPY(part, path);
	u32 links = 0;
	struct stat st;

	/* From the start, with each link of ours replaced by its target, which may hold others. */
	for (size_t at = 0; fits && part[at] && links < MAX_LINKS;) {
		size_t start = at + strspn(part + at, "/"),
		       end = start + strcspn(part + start, "/");
		int rc;

		text_copy(name, end + 1, part);
		rc = sys_stat(dir, name, &st, AT_SYMLINK_NOFOLLOW);
		if (rc) /* /dev/stdout may lead to a file whose directory is closed to us */
			return rc == -ENOENT || links ? 0 : err_sys(err, rc, "use %s", path);
		if (guard_link(&st, name, err))
			return -1;
		at = end;
		if (!S_ISLNK(st.st_mode) || sys_readlink_at(dir, name, target, sizeof(target)) < 0)
			continue;
		at = *target == '/' ? 0 : start;
		fits = TEXT_APPEND(target, "%s", part + end) &&
		       text_copy(part + at, sizeof(part) - at, target);
		links++;
	}
	if (fits && links < MAX_LINKS)
		return 0;
	return err_sys(err, fits ? -ELOOP : -ENAMETOOLONG, "use %s", path);
}
