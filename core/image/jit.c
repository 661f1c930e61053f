//kconfig: config FEATURE_JIT
//kconfig:	bool "Name JIT code from perf-PID.map files"
//kconfig:	default SET_DEFAULT
#include <limits.h>

#include "core/base/file.h"
#include "core/base/parse.h"
#include "core/base/text.h"
#include "core/image/files.h"
#include "core/image/names.h"
#include "core/sys/clock.h"
#include "core/sys/file.h"
#include "core/sys/process.h"

/* A sparse file of any size costs its owner nothing, and must not stall the collector. */
#define MAX_MAP_BYTES (256U << 20)
#define TICKS_PER_SECOND 100     /* in /proc, on every ISA that opbox runs on */
#define CLOCK_SLACK (3 * SECOND) /* vfat keeps times to 2 seconds */

struct owner {
	u64 pid; /* as the process knows itself */
	u64 user;
	u64 started_ns; /* by the wall clock; 0 when unknown */
};

static u64 start_time(i32 pid)
{
	enum { FIELDS_FROM_NAME_TO_START = 20 };
	u64 since_boot = sys_clock(CLOCK_BOOTTIME), ticks;
	char text[1024];
	const char *at;

	file_read_text(text, sizeof(text), "/proc/%d/stat", pid);
	at = strrchr(text, ')');
	for (int i = 0; at && i < FIELDS_FROM_NAME_TO_START; i++)
		at = strchr(at + 1, ' ');
	if (!at || !since_boot || !scan_u64(&at, 10, &ticks))
		return 0;
	return sys_clock(CLOCK_REALTIME) - since_boot + ticks * (SECOND / TICKS_PER_SECOND);
}

static struct owner owner_of(i32 pid)
{
	struct owner owner = { (u64)pid, sys_user(), start_time(pid) };
	struct lines lines;
	const char *line, *value;

	lines_open(&lines, "/proc/%d/status", pid);
	while ((line = lines_next(&lines))) {
		if ((value = text_after(line, "Uid:")))
			scan_u64(&value, 10, &owner.user);
		if ((value = text_after(line, "NSpid:")))
			while (scan_u64(&value, 10, &owner.pid))
				continue;
	}
	lines_close(&lines);
	return owner;
}

/* Anyone can write to /tmp, and an earlier process of the same pid may have left its map there. */
static int open_map(const char *root, const char *dir, const struct owner *owner)
{
	char path[PATH_MAX];
	struct stat st;
	int fd;

	TEXT_FORMAT(path, "%s%s/perf-%llu.map", root, dir, owner->pid);
	fd = open_regular(path, O_NOFOLLOW, &st);
	if (fd < 0 || ((!st.st_uid || st.st_uid == owner->user) &&
		       stamp_of(&st).modified_ns + CLOCK_SLACK >= owner->started_ns))
		return fd;
	sys_close(fd);
	return -EPERM;
}

int jit_map_open(i32 pid)
{
	struct owner owner = owner_of(pid);
	char root[32], app[256] = "/data/data/";
	int fd;

	TEXT_FORMAT(root, "/proc/%d/root", pid);
	if (sys_access(root, F_OK))
		root[0] = 0;
	fd = open_map(root, "/tmp", &owner);
	if (fd < 0)
		fd = open_map(root, "/data/local/tmp", &owner);
	/* An Android app's command line is its package, then perhaps ":service". */
	if (fd < 0 && file_read_text(app + strlen(app), sizeof(app) - strlen(app),
				     "/proc/%d/cmdline", pid) > 0) {
		app[strcspn(app, ":")] = 0;
		fd = open_map(root, app, &owner);
	}
	return fd;
}

/* Lines are "START SIZE NAME", in hex. A later line takes over the addresses of an earlier one. */
void names_from_jit_map(struct lookup *lookup, int fd)
{
	struct lines lines;
	struct stat st;
	char *line;

	if (sys_fstat(fd, &st) || st.st_size > MAX_MAP_BYTES || sys_seek(fd, 0))
		return;
	lines_adopt(&lines, fd);
	while ((line = lines_next(&lines))) {
		const char *at = text_trim(line);
		u64 start, size;

		if (text_after(at, "\xef\xbb\xbf"))
			at += 3;
		if (scan_u64(&at, 16, &start) && scan_u64(&at, 16, &size) && *at &&
		    at != text_skip_space(at))
			lookup_symbol(lookup, start, size, RANK_LATEST, text_skip_space(at));
	}
}
