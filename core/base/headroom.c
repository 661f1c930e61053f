#include "core/base/headroom.h"

#include "core/base/file.h"
#include "core/base/parse.h"
#include "core/base/text.h"
#include "core/sys/exhaustion.h"
#include "core/sys/file.h"
#include "core/sys/memory.h"
#include "core/sys/process.h"

#define LEAST_BYTES (1U << 20)     /* a small board may work well and claim to have nothing left */
#define STACK_BYTES (512ULL << 10) /* libdw takes over 200 KiB for a table of lines */

/* Adds up the numbers on the lines that start with one of the names in a comma list. */
static u64 sum_lines(const char *dir, const char *file, const char *names)
{
	struct lines lines;
	u64 sum = 0, value;

	lines_open(&lines, "%s/%s", dir, file);
	for (char *line; (line = lines_next(&lines));) {
		size_t length = strcspn(line, ": ");
		const char *number = line + length + !!line[length];

		line[length] = 0;
		if (names_include(names, line) && scan_u64(&number, 10, &value))
			sum += value;
	}
	lines_close(&lines);
	return sum;
}

static u64 meminfo(const char *names)
{
	return sum_lines("/proc", "meminfo", names) << 10;
}

/*
 * MemAvailable came with Linux 3.14. Cached includes tmpfs and the initramfs, which cannot be
 * dropped, and before 2.6.28 nothing tells how much of it they are.
 */
static u64 device_room(void)
{
	u64 room = meminfo("MemAvailable");

	if (room)
		return room;
	room = meminfo("Active(file),Inactive(file)");
	if (!room && !meminfo("Active(anon),Inactive(anon)"))
		room = meminfo("Buffers,Cached") / 2;
	room += meminfo("MemFree");
	return room ? room : UINT64_MAX;
}

/* The limits of a group's parents hold too. In a container the path may exist only in part. */
static u64 cgroup_room(const char *path, bool is_first_version)
{
	u64 room = UINT64_MAX;
	char dir[512], *end;

	TEXT_FORMAT(dir, "/sys/fs/cgroup%s%s", is_first_version ? "/memory" : "", path);
	for (; (end = strrchr(dir, '/')); *end = 0) {
		i64 limit, used;
		u64 ceiling;

		if (file_read_number(&limit, "%s/memory.%s", dir,
				     is_first_version ? "limit_in_bytes" : "max") ||
		    file_read_number(&used, "%s/memory.%s", dir,
				     is_first_version ? "usage_in_bytes" : "current"))
			continue;
		ceiling = (u64)limit + sum_lines(dir, "memory.stat",
						 is_first_version
							 ? "total_active_file,total_inactive_file"
							 : "active_file,inactive_file");
		room = MIN(room, ceiling - MIN(ceiling, (u64)used));
	}
	return room;
}

/* What the device and our cgroups can still give; UINT64_MAX if that is unknown. */
static u64 headroom_bytes(void)
{
	u64 room = device_room();
	struct lines lines;

	lines_open(&lines, "/proc/self/cgroup");
	for (const char *line; (line = lines_next(&lines));) {
		const char *first = strcasestr(line, ":memory:");
		const char *path = first ? first + strlen(":memory:") : text_after(line, "0::");
		u64 own = path ? cgroup_room(path, first) : room;

		room = MIN(room, own);
	}
	lines_close(&lines);
	return room;
}

static bool write_text(const char *path, const char *text)
{
	int fd = sys_open(AT_FDCWD, path, O_WRONLY, 0);

	if (fd >= 0)
		sys_write(fd, text, strlen(text));
	sys_close(fd);
	return fd >= 0;
}

static bool allows(int resource, u64 bytes)
{
	struct rlimit limit;

	return !sys_get_limit(resource, &limit) && limit.rlim_cur >= bytes;
}

/* A stack that had to grow at the limit would end us with SIGSEGV. This costs one page. */
static __attribute__((noinline)) void grow_stack(void)
{
	volatile char room[STACK_BYTES];

	room[0] = 0;
	(void)room[0];
}

/* The limit is on the address space, as no file is mapped and old kernels count only brk as data. */
void headroom_keep(void)
{
	char sizes[32];
	const char *first = sizes;
	u64 mapped, room;

	if (sys_memory_is_limited())
		return;
	if (!write_text("/proc/self/oom_score_adj", "1000"))
		write_text("/proc/self/oom_adj", "15");
	file_read_text(sizes, sizeof(sizes), "/proc/self/statm");
	if (!scan_u64(&first, 10, &mapped))
		return;
	mapped *= sys_page_size();
	if (ENABLED(FEATURE_LINES) + ENABLED(FEATURE_DEMANGLE) &&
	    allows(RLIMIT_STACK, 2 * STACK_BYTES) && allows(RLIMIT_AS, mapped + STACK_BYTES)) {
		grow_stack();
		mapped += STACK_BYTES;
	}
	room = headroom_bytes() / 4 * 3;
	sys_limit_memory(mapped + MAX(room, LEAST_BYTES));
}

bool headroom_ran_out(void)
{
	return sys_memory_is_limited() && sys_memory_ran_out();
}

void headroom_keep_for_file(int fd)
{
	struct rlimit limit;
	struct stat st;
	u64 room;

	if (!sys_is_in_memory(fd) || sys_fstat(fd, &st) || !S_ISREG(st.st_mode) ||
	    sys_get_limit(RLIMIT_FSIZE, &limit))
		return;
	room = headroom_bytes() / 2;
	limit.rlim_cur = MIN(limit.rlim_cur, (u64)st.st_size + MAX(room, LEAST_BYTES));
	sys_set_limit(RLIMIT_FSIZE, &limit);
}
