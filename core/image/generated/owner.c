//build: FEATURE_JIT
#include "core/image/generated/owner.h"

#include <limits.h>

#include "core/base/file.h"
#include "core/base/parse.h"
#include "core/base/text.h"
#include "core/image/files.h"
#include "core/sys/clock.h"
#include "core/sys/file.h"
#include "core/sys/process.h"

#define TICKS_PER_SECOND 100     /* in /proc, on every ISA that opbox runs on */
#define CLOCK_SLACK (3 * SECOND) /* vfat keeps times to 2 seconds */
#define BOOT_SLACK (60 * SECOND) /* from the kernel's start until /proc is mounted */

struct code_owner code_owner_guess(i32 pid, u64 started_ns)
{
	return (struct code_owner){ pid, (u64)pid, { sys_user(), sys_user() }, started_ns };
}

static void read_start_time(struct code_owner *owner)
{
	enum { FIELDS_FROM_NAME_TO_START = 20 };
	char text[1024];
	const char *at;
	u64 ticks;

	file_read_text(text, sizeof(text), "/proc/%d/stat", owner->pid);
	at = strrchr(text, ')');
	for (int i = 0; at && i < FIELDS_FROM_NAME_TO_START; i++)
		at = strchr(at + 1, ' ');
	if (at && scan_u64(&at, 10, &ticks))
		owner->started_ns = ticks * (SECOND / TICKS_PER_SECOND);
}

void code_owner_read(struct code_owner *owner)
{
	struct lines lines;
	const char *line, *value;

	read_start_time(owner);
	lines_open(&lines, "/proc/%d/status", owner->pid);
	while ((line = lines_next(&lines))) {
		if ((value = text_after(line, "Uid:")) && scan_u64(&value, 10, &owner->users[0]))
			scan_u64(&value, 10, &owner->users[1]);
		if ((value = text_after(line, "NSpid:")))
			while (scan_u64(&value, 10, &owner->inner_pid))
				continue;
	}
	lines_close(&lines);
}

static bool is_owned(const struct code_owner *owner, const struct stat *st)
{
	return !st->st_uid || st->st_uid == owner->users[0] || st->st_uid == owner->users[1];
}

int code_owner_open(struct code_owner *owner, const char *path, struct stat *st)
{
	char whole[PATH_MAX];
	int fd;

	TEXT_FORMAT(whole, "/proc/%d/root", owner->pid);
	if (owner->inner_pid == (u64)owner->pid && sys_access(whole, F_OK))
		whole[0] = 0;
	TEXT_APPEND(whole, "%s", path);
	fd = open_regular(whole, O_NOFOLLOW, st);
	if (fd >= 0 && !is_owned(owner, st))
		code_owner_read(owner); /* it may have changed its user */
	if (fd < 0 || is_owned(owner, st))
		return fd;
	sys_close(fd); /* anyone can write to /tmp */
	return -EPERM;
}

static int open_map_in(struct code_owner *owner, const char *dir, struct stat *st)
{
	char path[PATH_MAX];

	TEXT_FORMAT(path, "%s/perf-%llu.map", dir, owner->inner_pid);
	return code_owner_open(owner, path, st);
}

int code_owner_open_map(struct code_owner *owner, struct stat *st)
{
	char app[256] = "/data/data/";
	int fd = open_map_in(owner, "/tmp", st);

	if (fd < 0)
		fd = open_map_in(owner, "/data/local/tmp", st);
	/* An Android app's command line is its package, then perhaps ":service". */
	if (fd < 0 && !sys_access(app, F_OK) &&
	    file_read_text(app + strlen(app), sizeof(app) - strlen(app), "/proc/%d/cmdline",
			   owner->pid) > 0) {
		app[strcspn(app, ":")] = 0;
		fd = open_map_in(owner, app, st);
	}
	return fd;
}

static bool is_held_open(const struct code_owner *owner, const struct stat *map)
{
	bool is_held = false;
	const char *name;
	struct stat st;
	struct dir dir;

	dir_open(&dir, "/proc/%d/fd", owner->pid);
	while (!is_held && (name = dir_next(&dir)))
		is_held = !sys_stat(dir.fd, name, &st, 0) && st.st_ino == map->st_ino &&
			  st.st_dev == map->st_dev;
	dir_close(&dir);
	return is_held;
}

/*
 * A board without a real-time clock dates its files in 1970 until NTP steps the clock. /proc keeps
 * the time at which it was mounted, and so tells what the clock said before.
 */
static bool fits_clock_of_boot(const struct code_owner *owner, u64 written_ns, u64 since_boot_ns)
{
	struct stat st;
	u64 boot_ns;

	if (sys_stat(AT_FDCWD, "/proc", &st, 0))
		return false;
	boot_ns = stamp_of(&st).modified_ns;
	return boot_ns + BOOT_SLACK + since_boot_ns < sys_clock(CLOCK_REALTIME) &&
	       written_ns + BOOT_SLACK >= boot_ns + owner->started_ns &&
	       written_ns <= boot_ns + since_boot_ns + CLOCK_SLACK;
}

bool code_map_is_stale(const struct code_owner *owner, const struct stat *map)
{
	u64 since_boot_ns = sys_clock(CLOCK_BOOTTIME), written_ns = stamp_of(map).modified_ns;

	return since_boot_ns &&
	       written_ns + CLOCK_SLACK + since_boot_ns <
		       sys_clock(CLOCK_REALTIME) + owner->started_ns &&
	       !fits_clock_of_boot(owner, written_ns, since_boot_ns) && !is_held_open(owner, map);
}
