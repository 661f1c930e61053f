#include "core/base/text.h"
#include "core/session/session.h"

int session_check(const char *path, char *chosen, size_t size, struct err *err)
{
	struct session session;
	int rc = session_open(&session, path, true, err);

	text_copy(chosen, size, session.path);
	if (!rc && (rc = sys_access(session.path, W_OK)))
		rc = err_sys(err, rc, "use the session %s", session.path);
	if (session.is_new)
		sys_unlink(AT_FDCWD, session.path, AT_REMOVEDIR);
	session_close(&session);
	return rc;
}
