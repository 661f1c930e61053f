//build: FEATURE_DEBUG_FILES
#include <limits.h>

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/image/files.h"
#include "core/image/identity.h"
#include "core/image/symbolizer_private.h"
#include "core/sys/file.h"

#define MAX_DEPTH 40

static void list_file(struct symbolizer *symbolizer, const char *path)
{
	struct file_stamp stamp;
	struct symfs_file *file;
	struct elf_file *elf;

	if (text_ends_with(path, ".o") || elf_open_path(&elf, path, &stamp))
		return;
	file = vec_push(&symbolizer->symfs_files);
	if (file)
		*file = (struct symfs_file){ symbolizer_intern(symbolizer, path),
					     { [IDENTITY_BUILD_ID] = symbolizer_intern(
						       symbolizer, elf->build_id) } };
	else
		symbolizer->out_of_memory = true;
	elf_close(elf);
}

/* Reached by --symfs /. Reading some of their files has effects. */
static bool is_kernel_directory(const char *path)
{
	return !strcmp(path, "//proc") || !strcmp(path, "//sys") || !strcmp(path, "//dev");
}

/* It enters no link to a directory, which could loop. */
static void walk(struct symbolizer *symbolizer, char path[PATH_MAX], u32 depth)
{
	size_t length = strlen(path);
	const char *name;
	struct stat st;
	struct dir dir;

	dir_open(&dir, "%s", path);
	while ((name = dir_next(&dir))) {
		if (!text_format(path + length, PATH_MAX - length, "/%s", name) ||
		    sys_stat(dir.fd, name, &st, AT_SYMLINK_NOFOLLOW))
			continue;
		if (!S_ISDIR(st.st_mode))
			list_file(symbolizer, path);
		else if (depth < MAX_DEPTH && !is_kernel_directory(path))
			walk(symbolizer, path, depth + 1);
	}
	dir_close(&dir);
}

void symfs_walk(struct symbolizer *symbolizer)
{
	char path[PATH_MAX];

	if (symbolizer->symfs_walked)
		return;
	symbolizer->symfs_walked = true;
	vec_each(symbolizer->symfs, dir) {
		TEXT_COPY(path, *dir);
		walk(symbolizer, path, 0);
	}
}

u32 symfs_identity(struct symbolizer *symbolizer, struct symfs_file *file, enum identity_kind kind)
{
	char hash[BUILD_ID_TEXT_BYTES];
	struct file_stamp stamp;
	struct elf_file *elf;

	if (kind != IDENTITY_BUILD_ID && !file->identities[IDENTITY_BUILD_ID] &&
	    !file->identities[kind] &&
	    !elf_open_path(&elf, symbolizer_text(symbolizer, file->path), &stamp)) {
		elf_hash_as(elf, kind, hash);
		elf_close(elf);
		file->identities[kind] = symbolizer_intern(symbolizer, hash);
	}
	return file->identities[kind];
}
