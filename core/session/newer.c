//kconfig: config FEATURE_SESSION_HINTS
//kconfig:	bool "report: point to a newer profile in another usual place"
//kconfig:	default SET_DEFAULT
#include "core/session/newer.h"

#include <limits.h>

#include "core/base/text.h"
#include "core/session/session.h"

/* Takes the place's profile into `newest` if it is later than *time. */
static void consider(const char *place, const char *name, char *newest, u64 *time)
{
	char path[PATH_MAX];
	struct stat st;
	int rc;

	TEXT_FORMAT(path, "%s/%s", place, name);
	rc = sys_stat(AT_FDCWD, path, &st, AT_SYMLINK_NOFOLLOW);
	if (rc == -EACCES) { /* each recording's start and end leave their time on the directory */
		TEXT_COPY(path, place);
		rc = sys_stat(AT_FDCWD, path, &st, 0);
	}
	if (!rc && modified_ns(&st) > *time) {
		*time = modified_ns(&st);
		text_copy(newest, PATH_MAX, path);
	}
}

void session_find_newer(char *newer, u64 time)
{
	char place[PATH_MAX];

	for (u32 i = 0; i < USUAL_PLACES; i++)
		if (session_usual_place(i, place, sizeof(place)))
			consider(place, SESSION_PROFILE, newer, &time);
	consider(OPERF_DIR, OPROFILE_PROFILE, newer, &time);
	consider(OPROFILE_DIR, OPROFILE_PROFILE, newer, &time);
	consider(OPROFILE_ANDROID_DIR, OPROFILE_PROFILE, newer, &time);
}
