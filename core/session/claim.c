#include "core/session/claim.h"

#include "core/base/parse.h"
#include "core/base/text.h"
#include "core/session/mailbox.h"
#include "core/store/guard.h"
#include "core/store/layout.h"
#include "core/sys/process.h"

struct file_start {
	bool exists;
	struct stat st;
	union {
		char text[16];
		u32 word;
	};
};

bool session_try_file(const struct session *session, struct stat *st)
{
	char name[32];
	int fd, rc;

	TEXT_FORMAT(name, ".owner-%d", sys_pid());
	fd = sys_open(session->dir, name, O_WRONLY | O_CREAT | O_EXCL, PRIVATE_FILE);
	if (fd < 0)
		return false;
	rc = sys_fstat(fd, st);
	sys_close(fd);
	sys_unlink(session->dir, name, 0);
	return !rc;
}

int session_disown(const struct session *session, const char *name, struct err *err)
{
	return err_set(err, "%s/%s is not opbox's; give another --session-dir, or remove it",
		       session->path, name);
}

static int read_start(const struct session *session, const char *name, struct file_start *start,
		      struct err *err)
{
	int fd = session_file(session, name, O_RDONLY, err), rc;

	*start = (struct file_start){ .exists = fd >= 0 };
	if (fd < 0)
		return err->code == -ENOENT ? 0 : -1;
	rc = (int)sys_read(fd, start->text, sizeof(start->text) - 1);
	if (rc >= 0)
		rc = sys_fstat(fd, &start->st);
	sys_close(fd);
	return rc ? err_sys(err, rc, "read %s/%s", session->path, name) : 0;
}

/* All that tells whose a file is while it holds nothing of its own. */
static bool has_our_mode(const struct session *session, const struct file_start *file)
{
	struct stat ours = { .st_mode = S_IFREG | PRIVATE_FILE };

	return file->st.st_mode == ours.st_mode ||
	       (session_try_file(session, &ours) && file->st.st_mode == ours.st_mode);
}

static int claim_profile(const struct session *session, const char *name, struct err *err)
{
	struct file_start file;

	if (read_start(session, name, &file, err))
		return -1;
	return !file.st.st_size || text_after(file.text, FILE_MAGIC)
		       ? 0
		       : session_disown(session, name, err);
}

int session_claim(const struct session *session, struct err *err)
{
	struct file_start control, lock;
	bool was_used;
	u64 pid;

	if (read_start(session, MAILBOX_NAME, &control, err) ||
	    read_start(session, SESSION_LOCK, &lock, err))
		return -1;
	was_used = control.word - MAILBOX_MARK < MAILBOX_MAX_BYTES;
	if (control.exists && !was_used && (control.word || !has_our_mode(session, &control)))
		return session_disown(session, MAILBOX_NAME, err);
	if (lock.exists && ((*lock.text && !parse_u64(lock.text, &pid)) ||
			    (!was_used && !has_our_mode(session, &lock))))
		return session_disown(session, SESSION_LOCK, err);
	/* In a session that is known for one, a profile may be damaged beyond recognition. */
	if (!was_used && (claim_profile(session, SESSION_PROFILE, err) ||
			  claim_profile(session, SESSION_PREVIOUS, err)))
		return -1;
	return 0;
}
