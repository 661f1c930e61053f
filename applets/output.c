#include "applets/output.h"

#include "core/base/file.h"
#include "core/store/guard.h"
#include "core/store/layout.h"

int output_spare_program(const char *path, struct err *err)
{
	if (file_starts_with(path, "\177ELF"))
		return err_usage(err, "%s is a program; give -o another name", path);
	return 0;
}

int output_check(const char *path, struct err *err)
{
	if (guard_links(AT_FDCWD, path, err))
		return -1;
	/* -o names a profile in record, so a slip of the hand could cost the recording. */
	if (file_starts_with(path, FILE_MAGIC))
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
