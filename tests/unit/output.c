/* What an output may replace, and which links lead to it. */
#include "applets/output.h"

#include "core/base/text.h"
#include "core/store/guard.h"
#include "core/sys/process.h"
#include "tests/support/check.h"

#define LINKS 6
#define THEIRS "l0" /* the link that seems to be another user's */

static bool is_fat;

int __real_sys_fstat(int fd, struct stat *st);
int __wrap_sys_fstat(int fd, struct stat *st);
int __wrap_sys_fstat(int fd, struct stat *st)
{
	int rc = __real_sys_fstat(fd, st);

	st->st_mode |= is_fat ? 0111 : 0;
	return rc;
}

int __real_sys_stat(int dir, const char *path, struct stat *st, int flags);
int __wrap_sys_stat(int dir, const char *path, struct stat *st, int flags);
int __wrap_sys_stat(int dir, const char *path, struct stat *st, int flags)
{
	int rc = __real_sys_stat(dir, path, st, flags);

	if (!rc && S_ISLNK(st->st_mode) && !strcmp(path_base(path), THEIRS))
		st->st_uid = sys_user() + 1;
	return rc;
}

TEST(the_execute_bit_counts_unless_every_file_has_it)
{
	struct err err;

	sys_close(sys_open(AT_FDCWD, "old", O_WRONLY | O_CREAT, 0700));
	CHECK_EQ(output_check("old", &err), -1);
	is_fat = true;
	CHECK_EQ(output_check("old", &err), 0);
}

/* Of links below `links`, so that there is no loop. It always leads to this directory. */
static const char *draw_path(char path[PATH_MAX], u32 links)
{
	if (test_random() % 4 || sys_realpath(".", path))
		text_copy(path, PATH_MAX, ".");
	for (u32 parts = test_random() % 3; parts; parts--)
		if (links && test_random() % 4)
			text_append(path, PATH_MAX, "/l%u", (u32)(test_random() % links));
		else
			text_append(path, PATH_MAX, "//d/../");
	return path;
}

TEST(a_path_is_refused_just_when_the_kernel_needs_their_link_for_it)
{
	char name[8], path[PATH_MAX];
	u32 refusals = 0;
	struct err err;

	sys_mkdir(AT_FDCWD, "d", 0700);
	for (u32 round = 0; round < 300; round++) {
		bool refused;

		for (u32 i = 0; i < LINKS; i++) {
			TEXT_FORMAT(name, "l%u", i);
			sys_unlink(AT_FDCWD, name, 0);
			CHECK_EQ(sys_symlink(draw_path(path, i), name), 0);
		}
		if (sys_access(draw_path(path, LINKS), F_OK) == -ELOOP)
			continue;
		refused = guard_links(AT_FDCWD, path, &err);
		sys_unlink(AT_FDCWD, THEIRS, 0);
		CHECK_EQ(refused, sys_access(path, F_OK) == -ENOENT);
		refusals += refused;
	}
	CHECK(refusals > 30 && refusals < 270);
}
