//build: APPLET_ARCHIVE
#include <limits.h>

#include "applets/reading.h"
#include "core/base/text.h"
#include "core/sys/file.h"
#include "core/sys/memory.h"

static bool insert(word_list *list, u32 at, const char *word)
{
	const char **slot = vec_splice(list, at, 0, 1);

	if (slot)
		*slot = word;
	return slot;
}

/* Like the arguments, these last as long as the program. */
static const char *keep(const char *path)
{
	static word_list kept;
	char *copy = sys_alloc(strlen(path) + 1);

	if (copy && insert(&kept, kept.len, copy))
		return memcpy(copy, path, strlen(path) + 1);
	sys_free(copy);
	return NULL;
}

int reading_open_archives(word_list *inputs, word_list *symfs, struct err *err)
{
	char path[PATH_MAX];

	for (u32 at = inputs->len; at--;) {
		const char *dir = inputs->at[at], *profile;
		u32 found = 0;

		for (TEXT_FORMAT(path, "%s/profile", dir); !sys_access(path, R_OK);
		     TEXT_FORMAT(path, "%s/profile.%u", dir, found + 1))
			if (!(profile = keep(path)) || !insert(inputs, at + ++found, profile))
				return err_memory(err);
		if (found && (!insert(symfs, symfs->len, dir) || !vec_splice(inputs, at, 1, 0)))
			return err_memory(err);
	}
	return 0;
}
