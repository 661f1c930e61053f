//build: APPLET_ARCHIVE APPLET_OPARCHIVE APPLET_OPANNOTATE
#include "core/report/tree_file.h"

#include "core/base/text.h"
#include "core/sys/file.h"

#define TEMPORARY_NAME ".opbox-new"

int tree_open(const char *path, struct err *err)
{
	char part[PATH_MAX];
	struct stat own, root;
	int made = 0, dir, rc;

	for (size_t i = 1; i <= strlen(path) && i < sizeof(part); i++)
		if (path[i] == '/' || !path[i]) {
			text_copy(part, i + 1, path);
			made = sys_mkdir(AT_FDCWD, part, 0755);
		}
	dir = sys_open(AT_FDCWD, path, O_RDONLY | O_DIRECTORY, 0);
	if (dir < 0)
		return err_sys(err, made < 0 && made != -EEXIST ? made : dir,
			       "make the directory %s", path);
	rc = sys_fstat(dir, &own);
	if (!rc)
		rc = sys_stat(AT_FDCWD, "/", &root, 0);
	if (!rc && (own.st_dev != root.st_dev || own.st_ino != root.st_ino))
		return dir;
	sys_close(dir);
	if (rc)
		return err_sys(err, rc, "check the directory %s", path);
	return err_usage(err,
			 "copies in / would replace the files themselves; name another directory");
}

int tree_file_create(struct tree_file *file, int top, const char *path, unsigned mode)
{
	file->fd = -1;
	file->dir = sys_open(top, ".", O_RDONLY | O_DIRECTORY, 0);
	while (file->dir >= 0) {
		int parent = file->dir, made;
		size_t length;

		path += strspn(path, "/");
		length = strcspn(path, "/");
		TEXT_FORMAT(file->name, "%.*s", (int)length, path);
		if (!strcmp(file->name, ".."))
			TEXT_COPY(file->name, "__");
		path += length;
		if (!*path)
			break;
		made = sys_mkdir(parent, file->name, 0755);
		file->dir = made < 0 && made != -EEXIST
				    ? made
				    : sys_open(parent, file->name,
					       O_RDONLY | O_DIRECTORY | O_NOFOLLOW, 0);
		sys_close(parent);
	}
	if (file->dir < 0)
		return file->dir;
	sys_unlink(file->dir, TEMPORARY_NAME, 0);
	file->fd = sys_open(file->dir, TEMPORARY_NAME, O_WRONLY | O_CREAT | O_EXCL, mode);
	return MIN(file->fd, 0);
}

int tree_file_finish(struct tree_file *file, int rc)
{
	sys_close(file->fd);
	if (!rc)
		rc = sys_rename(file->dir, TEMPORARY_NAME, file->dir, file->name);
	if (rc && file->fd >= 0)
		sys_unlink(file->dir, TEMPORARY_NAME, 0);
	sys_close(file->dir);
	return rc;
}
