/*
 * Runs code that is hard to name, for MS milliseconds of CPU time.
 *
 *	mapper MS library PATH           the function `run` of a shared library
 *	mapper MS memfd PATH             the same, from a copy in a memory file
 *	mapper MS inside PATH AT RUN     maps a file from offset AT, and calls the code at offset RUN
 *	mapper MS jit PATH RUN [NAME]    the same from anonymous memory, with a perf-PID.map if named
 *	mapper MS clock                  the vdso
 *	mapper MS tls                    the thread pointer, which ARMv5 gets from the kernel's page
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <time.h>
#include <unistd.h>

#define ROOM (1 << 20)

typedef unsigned (*work)(void);

static unsigned read_clock(void)
{
	struct timespec now;

	for (int i = 0; i < 20000; i++)
		clock_gettime(CLOCK_MONOTONIC, &now);
	return 0;
}

static unsigned read_thread_pointer(void)
{
	for (int i = 0; i < 200000; i++)
		((work)0xffff0fe0)();
	return 0;
}

static work from_library(const char *mode, const char *path)
{
	char link[64];
	void *library;

	if (!strcmp(mode, "memfd")) {
		int copy = memfd_create("plugin", 0);

		sendfile(copy, open(path, O_RDONLY), NULL, ROOM);
		snprintf(link, sizeof(link), "/proc/self/fd/%d", copy);
		path = link;
	}
	library = dlopen(path, RTLD_NOW);
	return library ? (work)dlsym(library, "run") : NULL;
}

static work from_file(const char *path, long at, long run)
{
	char *code = mmap(NULL, ROOM, PROT_READ | PROT_EXEC, MAP_PRIVATE, open(path, O_RDONLY), at);

	return code == MAP_FAILED ? NULL : (work)(code + run - at);
}

static work from_memory(const char *path, long run, const char *name)
{
	char *code = mmap(NULL, ROOM, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char map_path[64];
	FILE *map;

	if (read(open(path, O_RDONLY), code, ROOM) < 0 ||
	    mprotect(code, ROOM, PROT_READ | PROT_EXEC))
		return NULL;
	snprintf(map_path, sizeof(map_path), "/tmp/perf-%d.map", getpid());
	map = name ? fopen(map_path, "w") : NULL;
	if (map) {
		fprintf(map, "%lx %x thrown away\n", (unsigned long)code + 16, ROOM - 16);
		fprintf(map, "%lx %x %s\n", (unsigned long)code, ROOM, name);
		fclose(map);
		puts(map_path);
	}
	return (work)(code + run);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 2 ? argv[2] : "";
	work function = NULL;
	clock_t start;

	if (!strcmp(mode, "clock"))
		function = read_clock;
	else if (!strcmp(mode, "tls"))
		function = read_thread_pointer;
	else if (!strcmp(mode, "inside") && argc > 5)
		function = from_file(argv[3], atol(argv[4]), atol(argv[5]));
	else if (!strcmp(mode, "jit") && argc > 4)
		function = from_memory(argv[3], atol(argv[4]), argv[5]);
	else if (argc > 3)
		function = from_library(mode, argv[3]);
	start = clock();
	while (function && clock() - start < atol(argv[1]) * (CLOCKS_PER_SEC / 1000))
		function();
	if (!strcmp(mode, "memfd")) /* the file ends with this process: let the collector see it */
		usleep(1600000);
	return !function;
}
