//build: APPLET_ARCHIVE APPLET_OPARCHIVE APPLET_OPANNOTATE
#include "core/report/tree_file.h"

#include "core/base/text.h"
#include "core/store/guard.h"

#define TEMPORARY_NAME ".opbox-new"

/* Moves *path past its first name. */
static void take_name(const char **path, char name[NAME_MAX + 2])
{
	size_t length;

	*path += strspn(*path, "/");
	length = strcspn(*path, "/");
	/* A name that is too long stays so, for the kernel to refuse. */
	text_copy(name, MIN(length, NAME_MAX + 1) + 1, *path);
	*path += length;
}

/* Closes `parent`. With a `mode`, it makes the directory if need be. It follows no link. */
static int descend(int parent, const char *name, unsigned mode)
{
	int made = mode ? sys_mkdir(parent, name, mode) : 0;
	int dir = sys_open(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW, 0);

	sys_close(parent);
	return dir == -ENOENT && made < 0 ? made : dir;
}

/* Puts the target of the link `name` before `rest`, into `left`. Returns the directory to go on from. */
static int follow(int dir, const char *name, const char *rest, char left[PATH_MAX])
{
	char target[PATH_MAX];
	int rc = sys_readlink_at(dir, name, target, sizeof(target));

	if (rc >= 0 && !TEXT_APPEND(target, "%s", rest))
		rc = -ENAMETOOLONG;
	if (rc < 0) {
		sys_close(dir);
		return rc;
	}
	text_copy(left, PATH_MAX, target);
	return *left == '/' ? descend(dir, "/", 0) : dir;
}

/* One name at a time, so that a link that appears after the check is not followed either. */
static int make_directories(const char *path, struct err *err)
{
	char left[PATH_MAX], name[NAME_MAX + 2];
	const char *rest = left;
	int dir = TEXT_COPY(left, path) ? sys_open(AT_FDCWD, *path == '/' ? "/" : ".", O_PATH, 0)
					: -ENAMETOOLONG;

	for (u32 links = 0; dir >= 0 && rest[strspn(rest, "/")];) {
		struct stat st;

		take_name(&rest, name);
		if (sys_stat(dir, name, &st, AT_SYMLINK_NOFOLLOW) || !S_ISLNK(st.st_mode) ||
		    links++ >= MAX_LINKS) {
			dir = descend(dir, name, 0755);
		} else if (guard_link(&st, name, err)) {
			sys_close(dir);
			return -1;
		} else {
			dir = follow(dir, name, rest, left);
			rest = left;
		}
	}
	return dir < 0 ? err_sys(err, dir, "make the directory %s", path) : dir;
}

int tree_open(const char *path, struct err *err)
{
	struct stat own, root;
	int dir = make_directories(path, err), rc;

	if (dir < 0)
		return -1;
	rc = sys_stat(dir, ".", &own, 0);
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

unsigned tree_copy_mode(int original)
{
	char link[32], path[PATH_MAX];
	struct stat own = { 0 }, st;
	bool is_public;

	TEXT_FORMAT(link, "/proc/self/fd/%d", original);
	is_public = !sys_fstat(original, &own) && own.st_mode & S_IROTH &&
		    sys_readlink(link, path, sizeof(path)) > 0 &&
		    !sys_stat(AT_FDCWD, path, &st, 0) && st.st_dev == own.st_dev &&
		    st.st_ino == own.st_ino;
	for (char *end; is_public && (end = strrchr(path, '/')) && end > path;) {
		*end = 0;
		is_public = !sys_stat(AT_FDCWD, path, &st, 0) && st.st_mode & S_IXOTH;
	}
	return (own.st_mode & (is_public ? 0755 : 0700)) | 0600;
}

/* Opens the directory that holds `path`, and gives the file's name in it. */
static void find_parent(struct tree_file *file, int top, const char *path, unsigned dir_mode)
{
	file->fd = -1;
	file->dir = sys_open(top, ".", O_PATH, 0);
	while (file->dir >= 0) {
		take_name(&path, file->name);
		if (!strcmp(file->name, ".."))
			TEXT_COPY(file->name, "__");
		if (!*path)
			break;
		file->dir = descend(file->dir, file->name, dir_mode);
	}
}

bool tree_has(int top, const char *path, struct stat *st)
{
	struct tree_file file;
	bool found;

	find_parent(&file, top, path, 0);
	found = file.dir >= 0 && !sys_stat(file.dir, file.name, st, AT_SYMLINK_NOFOLLOW);
	sys_close(file.dir);
	return found;
}

int tree_file_create(struct tree_file *file, int top, const char *path, unsigned mode)
{
	find_parent(file, top, path, mode & S_IROTH ? 0755 : 0700);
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
