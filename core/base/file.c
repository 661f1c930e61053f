#include "core/base/file.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#include "core/base/parse.h"
#include "core/sys/file.h"
#include "core/sys/signal.h"

#define NONBLOCKING_WAIT_MS 1000

static int open_formatted(int flags, const char *format, va_list args) PRINTF(2, 0);
static int open_formatted(int flags, const char *format, va_list args)
{
	char path[PATH_MAX];

	if (vsnprintf(path, sizeof(path), format, args) >= PATH_MAX)
		return -ENAMETOOLONG;
	return sys_open(AT_FDCWD, path, flags | O_RDONLY | O_NONBLOCK, 0);
}

long file_read_all(int fd, void *bytes, size_t count)
{
	size_t done = 0;

	while (done < count) {
		long got = sys_read(fd, (u8 *)bytes + done, count - done);

		if (got < 0)
			return got;
		if (!got)
			break;
		done += (size_t)got;
	}
	return (long)done;
}

static int read_and_close(int fd, char *text, size_t size)
{
	int length = fd < 0 ? fd : (int)file_read_all(fd, text, size - 1);

	sys_close(fd);
	if (length > 0 && text[length - 1] == '\n')
		length--;
	text[MAX(length, 0)] = 0;
	return length;
}

int file_read_text(char *text, size_t size, const char *path_format, ...)
{
	va_list args;
	int fd;

	va_start(args, path_format);
	fd = open_formatted(0, path_format, args);
	va_end(args);
	return read_and_close(fd, text, size);
}

int file_read_number(i64 *value, const char *path_format, ...)
{
	char text[32];
	va_list args;
	u64 magnitude;
	int rc;

	va_start(args, path_format);
	rc = read_and_close(open_formatted(0, path_format, args), text, sizeof(text));
	va_end(args);
	if (rc < 0)
		return rc;
	if (!parse_u64(text + (text[0] == '-'), &magnitude))
		return -EINVAL;
	*value = (i64)(text[0] == '-' ? 0 - magnitude : magnitude);
	return 0;
}

bool file_is_same(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool file_starts_with(const char *path, const char *magic)
{
	size_t length = strlen(magic);
	struct stat st;
	char start[17];

	/* To open a pipe or a serial port would disturb its other end. */
	return !sys_stat(AT_FDCWD, path, &st, 0) && S_ISREG(st.st_mode) &&
	       file_read_text(start, sizeof(start), "%s", path) >= (int)length &&
	       !memcmp(start, magic, length);
}

int file_make_parents(int dir, char *path, unsigned mode)
{
	int failure = 0;

	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		int rc;

		*slash = 0;
		rc = sys_mkdir(dir, path, mode);
		*slash = '/';
		if (!failure && rc != -EEXIST)
			failure = rc;
	}
	return failure;
}

int file_write_all(int fd, const void *bytes, size_t count)
{
	for (size_t done = 0; done < count;) {
		size_t part = sys_stop_await_room(fd, count - done);
		long put = part ? sys_write(fd, (const u8 *)bytes + done, part) : -ETIMEDOUT;
		struct pollfd room = { .fd = fd, .events = POLLOUT };

		if (put == -EAGAIN && sys_poll(&room, 1, NONBLOCKING_WAIT_MS) >= 0)
			continue; /* ssh and some shells hand down non-blocking pipes */
		if (put <= 0)
			return put ? (int)put : -EIO;
		done += (size_t)put;
	}
	return 0;
}

void lines_adopt(struct lines *lines, int fd)
{
	lines->fd = fd;
	lines->error = MIN(fd, 0);
	lines->start = lines->end = 0;
	lines->skipping = false;
}

int lines_open(struct lines *lines, const char *path_format, ...)
{
	va_list args;

	va_start(args, path_format);
	lines_adopt(lines, open_formatted(0, path_format, args));
	va_end(args);
	return lines->error;
}

static bool refill(struct lines *lines)
{
	u32 held = lines->end - lines->start;
	long got;

	memmove(lines->buffer, lines->buffer + lines->start, held);
	lines->start = 0;
	lines->end = held;
	if (lines->error)
		return false;
	got = sys_read(lines->fd, lines->buffer + held, sizeof(lines->buffer) - 1 - held);
	if (got < 0)
		lines->error = (int)got;
	else
		lines->end += (u32)got;
	return got > 0;
}

char *lines_next(struct lines *lines)
{
	for (;;) {
		u32 held = lines->end - lines->start;
		char *end = memchr(lines->buffer + lines->start, '\n', held), *line;
		bool skip = lines->skipping;

		if (!end && held < sizeof(lines->buffer) - 1 && refill(lines))
			continue;
		if (!end && (!held || lines->error))
			return NULL;
		line = lines->buffer + lines->start;
		lines->skipping = !end;
		lines->start = end ? (u32)(end + 1 - lines->buffer) : lines->end;
		if (!end)
			end = line + held;
		if (end > line && end[-1] == '\r')
			end--;
		*end = 0;
		if (!skip)
			return line;
	}
}

void lines_close(struct lines *lines)
{
	sys_close(lines->fd);
	lines->fd = -1;
}

int dir_open(struct dir *dir, const char *path_format, ...)
{
	va_list args;

	va_start(args, path_format);
	dir->fd = open_formatted(O_DIRECTORY, path_format, args);
	va_end(args);
	dir->start = dir->end = 0;
	dir->error = MIN(dir->fd, 0);
	return dir->error;
}

const char *dir_next(struct dir *dir)
{
	enum { LENGTH_AT = 16, NAME_AT = 19 }; /* in the kernel's linux_dirent64 */

	while (!dir->error) {
		const char *entry, *name;
		u16 length;

		if (dir->start == dir->end) {
			int got = sys_getdents(dir->fd, dir->buffer, sizeof(dir->buffer));

			if (got <= 0) {
				dir->error = got;
				break;
			}
			dir->start = 0;
			dir->end = (u32)got;
		}
		entry = (const char *)dir->buffer + dir->start;
		name = entry + NAME_AT;
		memcpy(&length, entry + LENGTH_AT, sizeof(length));
		dir->start += length;
		if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
			return name;
	}
	return NULL;
}

void dir_close(struct dir *dir)
{
	sys_close(dir->fd);
	dir->fd = -1;
}

#define BLIND_CLOSES 4096 /* without /proc */

static void close_unless(int fd, int first, int second)
{
	if (fd > STDERR_FILENO && fd != first && fd != second)
		sys_close(fd);
}

void file_drop_descriptors(int keep, int keep_too)
{
	int null = sys_open(AT_FDCWD, "/dev/null", O_RDWR, 0);
	const char *name;
	struct dir dir;
	u64 number;

	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (sys_dup2(null < 0 ? keep : null, fd) < 0)
			sys_close(fd);
	dir_open(&dir, "/proc/self/fd");
	while ((name = dir_next(&dir)))
		if (parse_u64(name, &number) && (int)number != dir.fd)
			close_unless((int)number, keep, keep_too);
	dir_close(&dir);
	for (int fd = 0; dir.error && fd < BLIND_CLOSES; fd++)
		close_unless(fd, keep, keep_too);
}
