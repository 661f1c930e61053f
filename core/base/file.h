#pragma once

#include "core/base/util.h"

/* Helpers for small files, as in /proc and /sys. Each returns -errno on failure. */

/* Reads at most size - 1 bytes, drops a last newline, adds a NUL and returns the length. */
int file_read_text(char *text, size_t size, const char *path_format, ...) PRINTF(3, 4);
int file_read_number(i64 *value, const char *path_format, ...) PRINTF(2, 3);
struct stat;
bool file_is_same(const struct stat *a, const struct stat *b);
bool file_starts_with(const char *path, const char *magic); /* of at most 16 bytes */
/* Makes each directory that a slash follows. Returns the first failure, for if it matters. */
int file_make_parents(int dir, char *path, unsigned mode);
int file_write_all(int fd, const void *bytes, size_t count);
/* Reads until `count` bytes or the end of the file, and returns how many came. */
long file_read_all(int fd, void *bytes, size_t count);

/* Streams a file of any size. A line that does not fit in the buffer is cut. */
struct lines {
	int fd;
	int error; /* -errno if reading stopped early */
	u32 start, end;
	bool skipping;
	char buffer[8192];
};

int lines_open(struct lines *lines, const char *path_format, ...) PRINTF(2, 3);
void lines_adopt(struct lines *lines, int fd);
char *lines_next(struct lines *lines); /* without its LF or CRLF; NULL at the end */
void lines_close(struct lines *lines);

struct dir {
	int fd;
	int error; /* -errno if reading stopped early */
	u32 start, end;
	u64 buffer[256];
};

int dir_open(struct dir *dir, const char *path_format, ...) PRINTF(2, 3);
const char *dir_next(struct dir *dir); /* skips . and ..; NULL at the end */
void dir_close(struct dir *dir);

/* For a process that lives on: whoever reads our output waits until every copy of it is closed. */
void file_drop_descriptors(int keep, int keep_too);
