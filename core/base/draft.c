#include "core/base/draft.h"

#include "core/base/text.h"
#include "core/sys/file.h"
#include "core/sys/process.h"

int draft_open(struct draft *draft, int dir, const char *name, unsigned mode)
{
	draft->dir = dir;
	draft->name = name;
	/* The name may already be as long as a name can be, so the draft's does not build on it. */
	TEXT_FORMAT(draft->own_name, "%.*s.opbox-%d~", (int)(path_base(name) - name), name,
		    sys_pid());
	sys_unlink(dir, draft->own_name, 0);
	draft->fd = sys_open(dir, draft->own_name, O_WRONLY | O_CREAT | O_EXCL, mode);
	return draft->fd;
}

int draft_finish(struct draft *draft, int rc)
{
	if (!rc)
		rc = sys_fsync(draft->fd);
	if (!rc || rc == -EINVAL) /* not every file system can sync */
		rc = sys_rename(draft->dir, draft->own_name, draft->dir, draft->name);
	if (rc)
		sys_unlink(draft->dir, draft->own_name, 0);
	sys_close(draft->fd);
	return rc;
}
