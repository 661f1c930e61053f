//build: FEATURE_LINES
#include <limits.h>

#include "core/base/text.h"
#include "core/image/debug_parts.h"
#include "core/image/files.h"

#define MAX_ENDS 32

struct search {
	const char *path;
	bool (*accept)(void *user, const struct elf_file *file);
	void *user;
};

static bool try_path(const struct search *search, const char *path)
{
	struct file_stamp stamp;
	struct elf_file *file;
	bool is_found = !elf_open_path(&file, path, &stamp) && search->accept(search->user, file);

	elf_close(file);
	return is_found;
}

static bool try_directory(const struct search *search, const char *dir, size_t length)
{
	const char *end = search->path;
	char path[PATH_MAX];

	for (u32 tried = 0; length && end && tried < MAX_ENDS; tried++) {
		end += strspn(end, "/");
		if (TEXT_FORMAT(path, "%.*s/%s", (int)length, dir, end) && try_path(search, path))
			return true;
		end = strchr(end, '/');
	}
	return false;
}

static bool try_beside(const struct search *search, const struct symbolizer *symbolizer, u32 file)
{
	const char *path = symbolizer_text(symbolizer, file);

	return try_directory(search, path, (size_t)(path_base(path) - path));
}

bool debug_search(const struct debug_owner *owner, const char *path,
		  bool (*accept)(void *user, const struct elf_file *file), void *user)
{
	const struct search search = { path, accept, user };

	if (try_path(&search, path) ||
	    try_beside(&search, owner->symbolizer, owner->binary->paths.debug) ||
	    try_beside(&search, owner->symbolizer, owner->binary->paths.code))
		return true;
	vec_each(owner->symbolizer->symfs, dir)
		if (try_directory(&search, *dir, strlen(*dir)))
			return true;
	return false;
}
