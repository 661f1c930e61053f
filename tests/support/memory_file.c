#include "tests/support/memory_file.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int memory_file(const void *bytes, size_t count)
{
	int fd = memfd_create("input", 0);

	if (fd < 0 || pwrite(fd, bytes, count, 0) != (ssize_t)count)
		abort();
	return fd;
}
