#include "core/session/session.h"

#include <limits.h>

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/session/claim.h"
#include "core/session/control.h"
#include "core/store/guard.h"
#include "core/sys/process.h"
#include "core/sys/signal.h"

bool session_usual_place(u32 index, char *path, size_t size)
{
	const char *base;

	if (index < 2)
		return text_copy(path, size, index ? "/data/local/tmp/opbox" : "/var/lib/opbox");
	if (index > 2) {
		base = sys_env("TMPDIR");
		return text_format(path, size, "%s/opbox-%u", base ? base : "/tmp", sys_user());
	}
	base = sys_env("XDG_STATE_HOME");
	if (base)
		return text_format(path, size, "%s/opbox", base);
	base = sys_env("HOME");
	return base && text_format(path, size, "%s/.local/state/opbox", base);
}

/* On vfat and the like, a file that we make belongs to the same stranger as all others. */
static bool has_no_owners(const struct session *session)
{
	struct stat st;

	return session_try_file(session, &st) && st.st_uid == session->owner;
}

static int open_directory(struct session *session, bool create, bool with_parents, struct err *err)
{
	const char *path = session->path;
	struct stat st;
	int made = 0, rc;

	if (guard_links(AT_FDCWD, path, err))
		return -1;
	if (create) {
		int parents =
			with_parents ? file_make_parents(AT_FDCWD, session->path, PRIVATE_DIR) : 0;

		made = sys_mkdir(AT_FDCWD, path, PRIVATE_DIR);
		session->is_new = !made;
		made = parents ? parents : made;
	}
	rc = session->dir = sys_open(AT_FDCWD, path, O_RDONLY | O_DIRECTORY, 0);
	if (rc >= 0)
		rc = sys_fstat(session->dir, &st);
	if (rc < 0)
		return err_sys(err, rc == -ENOENT && made ? made : rc, "use the session %s", path);
	session->owner = st.st_uid;
	if (st.st_uid == sys_user() || has_no_owners(session))
		return 0;
	return err_set(err, "%s belongs to user %u; run as that user, or give --session-dir", path,
		       session->owner);
}

/* Trouble that says nothing of a place must not send us on to the next, where nobody looks. */
static bool is_passing(int code)
{
	return code == -ENOMEM || code == -EMFILE || code == -ENFILE || code == -EIO;
}

int session_open(struct session *session, const char *path, bool create, struct err *err)
{
	*session = NO_SESSION;
	if (!path)
		path = sys_env("OPBOX_SESSION_DIR");
	if (path) {
		if (!*path || !TEXT_COPY(session->path, path))
			return err_usage(
				err,
				"the session's path is empty or too long; give 1 to 511 bytes");
		if (!open_directory(session, create, true, err))
			return 0;
	}
	for (u32 i = 0; !path && i < USUAL_PLACES; i++) {
		int rc;

		session_close(session);
		if (!session_usual_place(i, session->path, sizeof(session->path)))
			continue;
		if (!open_directory(session, create, i == 2, err)) {
			rc = sys_access(session->path, W_OK);
			if (!rc)
				return 0;
			err_sys(err, rc, "use the session %s", session->path);
		}
		if (is_passing(err->code))
			break;
	}
	session_close(session);
	if (!path && create && err->code && !is_passing(err->code))
		err_set(err, "no usual place, such as %s, can hold a session; give --session-dir",
			session->path);
	return -1;
}

static int check_own(const struct session *session, const char *name, int rc, const struct stat *st,
		     struct err *err)
{
	if (rc && rc != -ELOOP)
		return err_sys(err, rc, "open %s/%s", session->path, name);
	if (!rc && S_ISREG(st->st_mode) && st->st_uid == session->owner && st->st_nlink <= 1)
		return 0;
	return err_set(err, "%s/%s is a link or another user's file; remove it", session->path,
		       name);
}

int session_file(const struct session *session, const char *name, int flags, struct err *err)
{
	int fd = sys_open(session->dir, name, flags | O_NOFOLLOW | O_NONBLOCK, PRIVATE_FILE);
	struct stat st;

	if (!check_own(session, name, fd < 0 ? fd : sys_fstat(fd, &st), &st, err))
		return fd;
	sys_close(fd);
	return -1;
}

static int holder_of(const struct session *session, int fd, struct err *err)
{
	int pid = lock_holder(fd, COLLECTOR_LOCK_BYTE);

	if (pid == -EINVAL || pid == -ENOLCK)
		return err_set(err,
			       "files in %s cannot be locked; use record -o, or a kernel with "
			       "CONFIG_FILE_LOCKING",
			       session->path);
	return pid < 0 ? err_sys(err, pid, "lock %s", session->path) : pid;
}

int session_collector(const struct session *session, struct err *err)
{
	int fd = session_file(session, SESSION_LOCK, O_RDONLY, err), pid;

	if (fd < 0)
		return err->code == -ENOENT ? 0 : -1;
	pid = holder_of(session, fd, err);
	sys_close(fd);
	return pid;
}

bool session_is_holding(const struct session *session)
{
	struct err ignored;
	int fd = session_file(session, SESSION_LOCK, O_RDONLY, &ignored);
	bool holding = fd >= 0 && lock_holder(fd, HOLDING_LOCK_BYTE) > 0;

	sys_close(fd);
	return holding;
}

static int take_lock(struct session *session, int fd, struct err *err)
{
	int rc = 0;

	/* The holder may end between the two calls. */
	for (u32 tries = 0; tries < 3; tries++) {
		int pid;

		rc = lock_take(fd, COLLECTOR_LOCK_BYTE);
		if (!rc)
			return 0;
		pid = holder_of(session, fd, err);
		if (pid > 0) {
			err_set(err, "a collector is running (pid %d); end it with 'opbox stop'",
				pid);
			err->code = -EBUSY;
		}
		if (pid)
			return -1;
	}
	return err_sys(err, rc, "lock %s", session->path);
}

/* The file is not opened: to close it would drop the lock of a store that writes it. */
int session_prepare(const struct session *session, const char *name, struct err *err)
{
	char path[PATH_MAX];
	struct stat st;
	int rc;

	if (guard_links(session->dir, name, err))
		return -1;
	TEXT_COPY(path, name);
	rc = file_make_parents(session->dir, path, PRIVATE_DIR);
	if (!rc)
		rc = sys_stat(session->dir, name, &st, AT_SYMLINK_NOFOLLOW);
	return rc == -ENOENT ? 0 : check_own(session, name, rc, &st, err);
}

int session_lock(struct session *session, struct err *err)
{
	char pid[16];
	int rc = sys_signal_catch(CONTROL_SIGNAL), fd; /* before anyone can learn our pid */

	if (rc < 0)
		return err_sys(err, rc, "catch signals");
	sys_signal_catch(SIGTERM);
	if (session_claim(session, err))
		return -1;
	fd = session_file(session, SESSION_LOCK, O_RDWR | O_CREAT, err);
	if (fd < 0 || take_lock(session, fd, err) ||
	    session_prepare(session, SESSION_PROFILE, err) || control_listen(session, err)) {
		sys_close(fd);
		return -1;
	}
	session->lock = fd;
	/* Only for people and their scripts. */
	TEXT_FORMAT(pid, "%d\n", sys_pid());
	file_write_all(fd, pid, strlen(pid));
	sys_truncate(fd, strlen(pid));
	return 0;
}

struct store_place session_place(const struct session *session)
{
	return (struct store_place){ .dir = session->dir,
				     .name = SESSION_PROFILE,
				     .keep_as = SESSION_PREVIOUS };
}

void session_close(struct session *session)
{
	if (session->lock >= 0)
		sys_truncate(session->lock, 0);
	sys_close(session->control);
	sys_close(session->lock);
	sys_close(session->dir);
	session->control = session->lock = session->dir = -1;
}
