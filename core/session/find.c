/* Finds the profile that `report` reads when it is given none. */

#include <limits.h>

#include "core/base/text.h"
#include "core/session/session.h"
#include "core/sys/clock.h"

static u64 modified_ns(const struct stat *st)
{
	return (u64)st->st_mtim.tv_sec * SECOND + (u64)st->st_mtim.tv_nsec;
}

/* Takes the place's profile into `newest` if it is later than *time. */
static void consider(const char *place, const char *name, char *newest, u64 *time)
{
	char path[PATH_MAX];
	struct stat st;
	int rc;

	TEXT_FORMAT(path, "%s/%s", place, name);
	rc = sys_stat(AT_FDCWD, path, &st, AT_SYMLINK_NOFOLLOW);
	if (rc == -EACCES) { /* each recording's start and end leave their time on the directory */
		TEXT_COPY(path, place);
		rc = sys_stat(AT_FDCWD, path, &st, 0);
	}
	if (!rc && modified_ns(&st) > *time) {
		*time = modified_ns(&st);
		text_copy(newest, PATH_MAX, path);
	}
}

static void find_newer(char *newer, u64 time)
{
	char place[PATH_MAX];

	for (u32 i = 0; i < USUAL_PLACES; i++)
		if (session_usual_place(i, place, sizeof(place)))
			consider(place, SESSION_PROFILE, newer, &time);
	consider(OPERF_DIR, OPROFILE_PROFILE, newer, &time);
	consider(OPROFILE_DIR, OPROFILE_PROFILE, newer, &time);
	consider(OPROFILE_ANDROID_DIR, OPROFILE_PROFILE, newer, &time);
}

static int find_in(const struct session *session, char *path, u64 *time, struct err *err)
{
	const char *name = SESSION_PROFILE;
	struct stat st;
	int fd;

	if (!store_is_due(session->dir, name) && store_is_due(session->dir, OPROFILE_PROFILE))
		name = OPROFILE_PROFILE;
	text_format(path, PATH_MAX, "%s/%s", session->path, name);
	fd = session_file(session, name, O_RDONLY, err);
	if (fd < 0)
		return err->code == -ENOENT && store_is_due(session->dir, name) ? 0 : -1;
	if (!sys_fstat(fd, &st))
		*time = modified_ns(&st);
	sys_close(fd);
	return 0;
}

int session_find_profile(const char *session_path, char *path, char *newer, struct err *err)
{
	struct session session;
	u64 time = UINT64_MAX;
	int rc = session_open(&session, session_path, false, err);

	if (!rc)
		rc = find_in(&session, path, &time, err);
	session_close(&session);
	*newer = 0;
	if (rc && err->code != -ENOENT)
		return -1;
	find_newer(newer, rc ? 0 : time);
	if (!rc) {
		if (!strcmp(newer, path)) /* a collector has written to it meanwhile */
			*newer = 0;
		return 0;
	}
	if (*newer)
		return err_set(
			err,
			"no profile here, but in %s; read it as its owner, or with -i",
			newer);
	return err_set(err, "no profile yet; make one with 'opbox record'");
}
