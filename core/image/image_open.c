/* Finding the file that a process has mapped, wherever its path has come to lead. */
#include <limits.h>

#include "core/base/text.h"
#include "core/image/identity.h"
#include "core/image/image_private.h"
#include "core/sys/clock.h"
#include "core/sys/file.h"
#include "core/sys/vdso.h"

#define MAX_VDSO_BYTES (1U << 20)
#define TIME_SLACK (10 * MILLISECOND) /* on old kernels the time of a mapping is an estimate */

/* The first `bytes` of the path, under the root directory of `pid`, or under our own for 0. */
static void path_for(char path[PATH_MAX], const struct image *image, i32 pid, size_t bytes)
{
	path[0] = 0;
	if (pid)
		text_format(path, PATH_MAX, "/proc/%d/root", pid);
	text_append(path, PATH_MAX, "%.*s", (int)bytes, image->path);
}

bool image_stamp_path(const struct image *image, i32 pid, struct file_stamp *stamp)
{
	char path[PATH_MAX];
	struct stat st;

	path_for(path, image, pid, image->file_path_bytes);
	if (sys_stat(AT_FDCWD, path, &st, 0))
		return false;
	*stamp = stamp_of(&st);
	return true;
}

/* overlayfs shows stat another device than the kernel reports, and other high bits of the inode. */
static bool has_mapped_inode(const struct image *image, u64 inode)
{
	return !image->key.inode || (u32)image->key.inode == (u32)inode;
}

bool image_predates(const struct image *image, const struct file_stamp *stamp)
{
	u64 age = sys_clock(CLOCK_REALTIME) - stamp->modified_ns, now = sys_now();

	return image->mapped_ns && age < now && now - age > image->mapped_ns + TIME_SLACK;
}

bool image_enter_apk(struct image *image, u64 offset)
{
	struct apk_member member;
	char path[PATH_MAX];
	bool found = false;
	struct stat st;

	for (int own_root = 0; ENABLED(FEATURE_APK) && own_root < 2 && !found; own_root++) {
		int fd;

		path_for(path, image, own_root ? 0 : image->pid, image->file_path_bytes);
		fd = open_regular(path, 0, &st);
		found = fd >= 0 && has_mapped_inode(image, st.st_ino) &&
			apk_find(fd, (u64)st.st_size, NULL, offset, &member);
		sys_close(fd);
	}
	if (found) {
		text_format(image->path + image->file_path_bytes, sizeof(member), APK_MARK "%s",
			    member.name);
		image->member_offset = member.offset;
	}
	return found;
}

bool image_try_path(struct image *image, const char *path)
{
	bool has_build_id = image->identity[0] && image->identity_kind == IDENTITY_BUILD_ID, is_it;
	struct file_stamp stamp;
	struct elf_file *elf;
	int rc = elf_open_path(&elf, path, &stamp);

	if (has_build_id)
		is_it = elf && elf_has_build_id(elf, image->identity);
	else if (image->identified)
		is_it = !memcmp(&stamp, &image->stamp, sizeof(stamp));
	else
		is_it = stamp.size && has_mapped_inode(image, stamp.inode) &&
			!image_predates(image, &stamp);
	if (!is_it) {
		elf_close(elf);
		return false;
	}
	image->stamp = stamp; /* which identifies even a file that we may not read */
	image->elf = elf;
	return elf || rc == -ENOEXEC;
}

static void open_file(struct image *image, i32 pid)
{
	char path[PATH_MAX];

	/* In a chroot, /proc/PID/maps gives paths from our root, and perf_event from its own. */
	for (int own_root = 0; own_root < 2; own_root++) {
		path_for(path, image, own_root ? 0 : pid, PATH_MAX);
		if (image_try_path(image, path))
			return;
	}
	if (ENABLED(FEATURE_DELETED_FILES))
		image_open_by_links(image, pid);
}

/* All processes of one word size have the same vdso, so ours will do if the target has gone. */
static void open_vdso(struct image *image, i32 pid)
{
	uintptr_t own = sys_vdso_address();
	size_t bytes = (size_t)MIN(image->length, MAX_VDSO_BYTES);
	bool is_own_kind = own && image->key.part == (sizeof(void *) == 8);

	image->elf = elf_open_from_process(is_own_kind ? 0 : pid, is_own_kind ? own : image->start,
					   bytes);
}

static void identify(struct image *image)
{
	if (image->elf && image->elf->build_id[0]) {
		TEXT_COPY(image->identity, image->elf->build_id);
	} else if (image->elf && image->kind == IMAGE_FILE) {
		image->identity_kind = IDENTITY_CODE_HASH;
		elf_code_hash(image->elf, image->identity);
	} else if (image->kind == IMAGE_FILE && !image->identity[0] && !image->stamp.size) {
		image->identity_kind = IDENTITY_UNREADABLE;
	}
}

void image_open(struct image *image, i32 pid)
{
	if (image->kind == IMAGE_FILE)
		open_file(image, pid);
	else if (!strcmp(image->path, "[vdso]"))
		open_vdso(image, pid);
	image->set->open_count += image->elf != NULL;
	image->failed_pid = image->elf ? -1 : pid;
	image->failures += !image->elf;
	if (!image->identified)
		identify(image);
	image->identified = true;
	if (image->elf && !image->was_read) {
		image->was_read = true;
		image->code_shift = elf_code_shift(image->elf);
		image->id = NONE; /* so that the profile learns of it */
	}
}

void image_seek_debug(struct image *image, u32 max_read)
{
	char root[PATH_MAX], found[PATH_MAX];

	if (!ENABLED(FEATURE_DEBUG_FILES) || image->debug_sought >= max_read)
		return;
	image->debug_sought = max_read;
	path_for(root, image, image->pid, 0);
	if (!elf_find_debug(image->elf, root, image->path, max_read, found))
		elf_find_debug(image->elf, "", image->path, max_read, found);
}
