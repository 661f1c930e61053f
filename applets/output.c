#include "applets/output.h"

#include "applets/applet.h"
#include "core/base/file.h"
#include "core/store/guard.h"
#include "core/store/layout.h"

/* FAT and some network file systems show every file as executable, a new one too. */
static bool all_are_executable(const char *path)
{
	struct stat st = { 0 };
	struct draft draft;

	if (draft_open(&draft, AT_FDCWD, path, PRIVATE_FILE) >= 0)
		sys_fstat(draft.fd, &st);
	draft_finish(&draft, -ECANCELED);
	return st.st_mode & S_IXUSR;
}

int output_spare_program(const char *path, struct err *err)
{
	struct stat st;

	if (file_starts_with(path, "\177ELF") || file_starts_with(path, "#!") ||
	    (!sys_stat(AT_FDCWD, path, &st, 0) && S_ISREG(st.st_mode) && st.st_mode & 0111 &&
	     !all_are_executable(path)))
		return err_usage(
			err, "%s is a program, and this would replace it; give another name", path);
	return 0;
}

int output_check(const char *path, struct err *err)
{
	if (guard_links(AT_FDCWD, path, err))
		return -1;
	/* -o names a profile in record, so a slip of the hand could cost the recording. */
	if (file_starts_with(path, FILE_MAGIC) || file_starts_with(path, "PERFILE2"))
		return err_usage(
			err, "%s is a profile, and this would replace it; give another name", path);
	return output_spare_program(path, err);
}

int output_open(struct output *output, const char *path, struct err *err)
{
	struct stat st = { .st_mode = S_IFREG | 0666 };
	int fd;

	if (output_check(path, err))
		return -1;
	fd = sys_stat(AT_FDCWD, path, &st, AT_SYMLINK_NOFOLLOW);
	if (!fd)
		fd = S_ISREG(st.st_mode) ? sys_access(path, W_OK) : -EACCES;
	if (!fd || fd == -ENOENT)
		fd = draft_open(&output->draft, AT_FDCWD, path, st.st_mode & 0666);
	/* No draft can replace a device, a link such as /dev/stdout, or a file in a closed directory. */
	output->in_place = fd == -EACCES;
	if (output->in_place)
		fd = sys_open(AT_FDCWD, path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
	output->out.fd = fd;
	return fd < 0 ? err_sys(err, fd, "write %s", path) : 0;
}

int output_close(struct output *output, const char *path, int rc, struct err *err)
{
	int failure = rc ? rc : out_flush(&output->out);

	if (output->in_place)
		sys_close(output->out.fd);
	else
		failure = draft_finish(&output->draft, failure);
	return rc || !failure || failure == -EPIPE ? rc : err_sys(err, failure, "write %s", path);
}

int output_open_log(struct out *out, const char *path, struct err *err)
{
	if (output_check(path, err))
		return -1;
	out->fd = sys_open(AT_FDCWD, path, O_WRONLY | O_CREAT, 0666);
	return out->fd < 0 ? err_sys(err, out->fd, "write %s", path) : 0;
}

/* A nameless file that /dev/stdout still leads to was not. */
static bool was_removed(int fd, const char *path)
{
	struct stat own, named;

	return !sys_fstat(fd, &own) && !own.st_nlink && own.st_size &&
	       (sys_stat(AT_FDCWD, path, &named, 0) || named.st_nlink);
}

int output_close_log(struct out *out, const char *path, int rc, struct err *err)
{
	struct lines lines;

	if (out_flush(out)) {
		rc = err_sys(err, out->error, "write %s", path);
	} else if (was_removed(out->fd, path)) {
		lines_open(&lines, "/proc/self/fd/%d", out->fd);
		for (const char *line; (line = lines_next(&lines));) {
			out_text(&standard_error, line);
			out_char(&standard_error, '\n');
		}
		lines_close(&lines);
		rc = err_set(
			err,
			"%s was removed meanwhile, so its text is above; give -o a safer place",
			path);
	}
	sys_close(out->fd);
	return rc;
}
