#include "core/store/place.h"

#include <sys/ioctl.h>
#include <termios.h>

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/store/guard.h"
#include "core/store/layout.h"
#include "core/sys/clock.h"
#include "core/sys/process.h"

/* One name for all drafts of a file, so that killed collectors do not pile them up. */
static const char *draft_name(char draft[PATH_MAX + 8], const char *name)
{
	text_format(draft, PATH_MAX + 8, "%s.draft~", name);
	return draft;
}

static int writer_of(int dir, const char *name)
{
	int fd = sys_open(dir, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, 0);
	int pid = fd < 0 ? 0 : lock_holder(fd, 0);

	sys_close(fd);
	return MAX(pid, 0);
}

bool store_is_due(int dir, const char *name)
{
	char draft[PATH_MAX + 8];
	struct stat st;

	/* In this order: the draft may take the name between the two looks. */
	return writer_of(dir, draft_name(draft, name)) ||
	       !sys_stat(dir, name, &st, AT_SYMLINK_NOFOLLOW);
}

static int new_draft(const struct place *place)
{
	char draft[PATH_MAX + 8];
	int fd;

	sys_unlink(place->dir, draft_name(draft, place->name), 0);
	fd = sys_open(place->dir, draft, O_RDWR | O_CREAT | O_EXCL, PRIVATE_FILE);
	if (fd >= 0)
		lock_take(fd, 0); /* without it, readers only take a live file for a cut one */
	return fd;
}

bool place_is_a_file(const struct place *place, int fd)
{
	struct stat st;

	return !place->is_stream || (!sys_fstat(fd, &st) && S_ISREG(st.st_mode));
}

int place_holds(const struct place *place, int fd)
{
	struct stat named, ours;
	int rc = sys_stat(place->dir, place->name, &named, AT_SYMLINK_NOFOLLOW);

	if (!rc)
		rc = sys_fstat(fd, &ours);
	return rc || file_is_same(&named, &ours) ? rc : -EEXIST;
}

int place_next_draft(const struct place *place, int fd, bool last)
{
	int rc = place_holds(place, fd);
	char path[PATH_MAX];
	struct err unused;

	if (rc == -ENOENT && !guard_links(place->dir, place->name, &unused)) {
		TEXT_COPY(path, place->name);
		if (last && place->dir == AT_FDCWD)
			file_make_parents(place->dir, path, 0777);
		rc = 0;
	}
	return rc ? rc : new_draft(place);
}

void place_drop_draft(const struct place *place, int fd)
{
	char draft[PATH_MAX + 8];

	sys_unlink(place->dir, draft_name(draft, place->name), 0);
	sys_close(fd);
}

void place_close(const struct place *place, int fd)
{
	if (!place->is_borrowed)
		sys_close(fd);
}

int place_publish_draft(struct place *place)
{
	char draft[PATH_MAX + 8];
	int dir = place->dir, rc;
	int kept = *place->keep_as ? sys_rename(dir, place->name, dir, place->keep_as) : -ENOENT;

	if (kept && kept != -ENOENT)
		return kept;
	rc = sys_rename(dir, draft_name(draft, place->name), dir, place->name);
	if (!rc)
		*place->keep_as = 0;
	else if (!kept)
		sys_rename(dir, place->keep_as, dir, place->name);
	return rc;
}

void place_sync(const struct place *place)
{
	char parent[PATH_MAX + 1];
	int fd;

	TEXT_FORMAT(parent, "%.*s.", (int)(path_base(place->name) - place->name), place->name);
	fd = sys_open(place->dir, parent, O_RDONLY | O_DIRECTORY, 0);
	if (fd >= 0)
		sys_fsync(fd); /* not every file system can */
	sys_close(fd);
}

/* A FIFO's reader gets a moment to turn up. To block would put Ctrl-C out of action. */
static int open_stream(const struct place *place)
{
	for (u32 tries = 100;; tries--) {
		int fd = sys_open(place->dir, place->name, O_WRONLY | O_NONBLOCK, 0);

		if (fd != -ENXIO || !tries)
			return fd;
		sys_sleep(20 * MILLISECOND);
	}
}

static int checked_stream(struct place *place, int fd, struct err *err)
{
	struct termios modes;

	place->is_stream = true;
	if (fd == -ENXIO)
		return err_set(err, "nothing reads %s; start its reader first", place->name);
	if (fd < 0)
		return err_sys(err, fd, "write %s", place->name);
	/* A raw terminal, as adb exec-out gives, has a program behind it and changes no byte. */
	if (!sys_is_terminal(fd) ||
	    (!sys_ioctl(fd, TCGETS, (unsigned long)&modes) && !(modes.c_oflag & OPOST)))
		return fd;
	place_close(place, fd);
	return err_usage(err, "a profile is binary and this is a terminal; redirect it, or use ssh "
			      "-T or adb exec-out");
}

/* The file that a link leads to is replaced, and the link stays. */
static int open_file(struct place *place, const struct store_place *wanted, struct err *err)
{
	char draft[PATH_MAX + 8];
	struct stat st;
	int rc = sys_stat(place->dir, place->name, &st, AT_SYMLINK_NOFOLLOW), pid;

	if (!rc && place->dir == AT_FDCWD) {
		if (S_ISLNK(st.st_mode))
			rc = sys_realpath(wanted->name, place->name);
		if (!rc)
			rc = sys_access(place->name, W_OK);
	} else if (rc == -ENOENT) {
		rc = 0;
	}
	pid = writer_of(place->dir, draft_name(draft, place->name));
	if (pid || (pid = writer_of(place->dir, place->name)))
		return err_set(err, "process %d is recording to %s; stop it first", pid,
			       wanted->name);
	/* What a session's directory holds under a profile's name is the session's own. */
	if (!rc && place->dir == AT_FDCWD && !sys_stat(AT_FDCWD, place->name, &st, 0) &&
	    st.st_size && !file_starts_with(place->name, FILE_MAGIC))
		return err_usage(err,
				 "%s is not a profile, and this would replace it; remove it or "
				 "give another name",
				 wanted->name);
	if (!rc)
		rc = new_draft(place);
	return rc < 0 ? err_sys(err, rc, "write %s", wanted->name) : rc;
}

int place_open(struct place *place, const struct store_place *wanted, struct err *err)
{
	struct stat st;

	place->dir = wanted->dir;
	TEXT_COPY(place->name, wanted->name);
	TEXT_COPY(place->keep_as, wanted->keep_as && !wanted->append ? wanted->keep_as : "");
	if (!strcmp(wanted->name, "-")) {
		place->is_borrowed = true;
		return checked_stream(place, wanted->stream_fd, err);
	}
	if (guard_links(place->dir, wanted->name, err))
		return -1;
	if (!*place->name)
		return err_sys(err, -ENOENT, "write %s", "''");
	if (sys_stat(place->dir, place->name, &st, 0) || S_ISREG(st.st_mode))
		return open_file(place, wanted, err);
	if (S_ISCHR(st.st_mode) || (S_ISFIFO(st.st_mode) && st.st_uid == sys_user()))
		return checked_stream(place, open_stream(place), err);
	return err_set(err, "%s is a directory, a disk or another user's pipe; name a file",
		       place->name);
}
