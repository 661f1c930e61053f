/*
 * Replaces its code with a copy in anonymous memory, as programs do to get huge pages. Then it
 * prints a line, and spins for MS milliseconds of CPU time.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

extern char etext[];
int main(int argc, char **argv);

static __attribute__((noinline)) void hot(void)
{
	for (volatile int i = 0; i < 1000000; i++)
		continue;
}

int main(int argc, char **argv)
{
	uintptr_t page = (uintptr_t)getpagesize();
	char *start = (char *)((uintptr_t)hot / page * page);
	size_t bytes = ((size_t)(etext - start) + page - 1) / page * page;
	int all = PROT_READ | PROT_WRITE | PROT_EXEC;
	char *copy = mmap(NULL, bytes, all, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(copy, start, bytes);
	if (argc < 2 || mremap(copy, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, start) != start ||
	    mprotect(start, bytes, PROT_READ | PROT_EXEC))
		return 1;
	dprintf(1, "moved\n");
	while (clock() < atol(argv[1]) * (CLOCKS_PER_SEC / 1000))
		hot();
	return 0;
}
