/* Finds the profile that `report` reads when it is given none. */

#include <limits.h>

#include "core/base/text.h"
#include "core/session/newer.h"
#include "core/session/session.h"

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
	if (ENABLED(FEATURE_SESSION_HINTS) && !sys_fstat(fd, &st))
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
	if (ENABLED(FEATURE_SESSION_HINTS))
		session_find_newer(newer, rc ? 0 : time);
	if (!rc) {
		if (ENABLED(FEATURE_SESSION_HINTS) &&
		    !strcmp(newer, path)) /* a collector has written to it meanwhile */
			*newer = 0;
		return 0;
	}
	if (ENABLED(FEATURE_SESSION_HINTS) && *newer)
		return err_set(err, "no profile here, but in %s; read it as its owner, or with -i",
			       newer);
	return err_set(err, "no profile yet; make one with 'opbox record'");
}
