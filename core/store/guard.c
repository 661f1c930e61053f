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

int guard_links(int dir, const char *path, struct err *err)
{
	char part[PATH_MAX];
	struct stat st;

	if (!TEXT_COPY(part, path))
		return err_sys(err, -ENAMETOOLONG, "use %s", path);
	for (char *end = part + strlen(part); end && end > part; end = strrchr(part, '/')) {
		int rc;

		*end = 0;
		rc = sys_stat(dir, part, &st, AT_SYMLINK_NOFOLLOW);
		if (rc < 0 && rc != -ENOENT)
			return err_sys(err, rc, "use %s", path);
		if (!rc && S_ISLNK(st.st_mode) && st.st_uid && st.st_uid != sys_user())
			return err_set(err, "%s is another user's link; give the real path", part);
	}
	return 0;
}
