//kconfig: config FEATURE_DELETED_FILES
//kconfig:	bool "Seek harder for deleted files and those in containers"
//kconfig:	default SET_DEFAULT
#include <limits.h>

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/image/image_private.h"
#include "core/sys/file.h"

/* The links in these directories lead to the file itself, also after it was deleted. */
static bool try_links(struct image *image, i32 pid, const char *directory)
{
	char link[64], target[PATH_MAX];
	const char *name, *rest;
	bool found = false;
	struct dir dir;

	dir_open(&dir, "/proc/%d%s", pid, directory);
	while (!found && (name = dir_next(&dir))) {
		TEXT_FORMAT(link, "/proc/%d%s/%s", pid, directory, name);
		sys_readlink(link, target, sizeof(target));
		rest = text_after(path_base(target), path_base(image->path));
		found = rest && (!rest[0] || rest[0] == ' ') && image_try_path(image, link);
	}
	dir_close(&dir);
	return found;
}

/* The process has gone, but another in its container or chroot may still see the file. */
static void try_other_roots(struct image *image)
{
	char path[PATH_MAX];
	const char *name;
	struct dir dir;

	dir_open(&dir, "/proc");
	while ((name = dir_next(&dir))) {
		TEXT_FORMAT(path, "/proc/%s/root%s", name, image->path);
		if (name[0] <= '9' && image_try_path(image, path))
			break;
	}
	dir_close(&dir);
}

/* exe and fd are open to the process's owner; map_files needs CAP_SYS_ADMIN. */
void image_open_by_links(struct image *image, i32 pid)
{
	bool is_recognisable = image->key.inode || image->identity[0];

	if (try_links(image, pid, "") || try_links(image, pid, "/map_files") ||
	    try_links(image, pid, "/fd"))
		return;
	if (is_recognisable && !image->identified)
		try_other_roots(image);
	if (!image->elf)
		image_copy_from_process(image, pid);
}
