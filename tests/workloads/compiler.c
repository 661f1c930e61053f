/*
 * Acts as a JIT compiler that puts all its functions at one address. The arguments are steps:
 *
 *	anon | label | file PATH    maps memory for the code: plain, with a name, or a deleted file
 *	dump | buffer               lists code in ./jit-PID.dump; holds entries back until it exits
 *	list NAME                   lists the code under this name
 *	pad COUNT | hole            lists other code; leaves a hole of 1 GiB in the map
 *	unlink | truncate | age     deletes, empties or backdates the map, and closes it
 *	close                       only closes it
 *	run MS                      runs the code for this much CPU time
 *	fork                        goes on in a child
 *	wait                        prints the code's address, and reads a line
 *
 * It prints the pid of each process.
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <utime.h>

#define ROOM 4096
#define SET_VMA 0x53564d41 /* prctl's, which old headers lack */

extern const char __start_generated[], __stop_generated[];

static char *code, map_path[64];
static FILE *listing;
static int is_dump, is_buffered;

__attribute__((section("generated"), used)) static void spin(void)
{
	for (volatile int i = 0; i < 200000; i++)
		continue;
}

static void map_code(int flags, int fd)
{
	code = mmap(NULL, ROOM, PROT_READ | PROT_WRITE | PROT_EXEC, flags, fd, 0);
	memcpy(code, __start_generated, (size_t)(__stop_generated - __start_generated));
	__builtin___clear_cache(code, code + ROOM);
}

static void map_file(const char *path)
{
	int fd = open(path, O_RDWR | O_CREAT | O_EXCL, 0600);

	if (ftruncate(fd, ROOM))
		exit(1);
	map_code(MAP_SHARED, fd);
	unlink(path);
	close(fd);
}

static void begin_process(void)
{
	snprintf(map_path, sizeof(map_path), "/tmp/perf-%d.map", getpid());
	unlink(map_path);
	listing = NULL;
	dprintf(1, "%d\n", getpid());
}

static void open_dump(void)
{
	uint32_t header[10] = { 0x4a695444, 1, sizeof(header), 0, 0, (uint32_t)getpid() };
	char path[64];

	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	listing = fopen(path, "w+");
	is_dump = mmap(NULL, ROOM, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(listing), 0) !=
		  MAP_FAILED;
	fwrite(header, sizeof(header), 1, listing);
}

static void dump_entry(uint64_t start, uint64_t size, const char *name)
{
	struct {
		uint32_t kind, bytes;
		uint64_t time_ns, ids, addresses[2], size, serial;
	} load = { .addresses = { start, start }, .size = size };
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	load.time_ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
	load.bytes = (uint32_t)(sizeof(load) + strlen(name) + 1 + size);
	fwrite(&load, sizeof(load), 1, listing);
	fwrite(name, strlen(name) + 1, 1, listing);
	fwrite(code, (size_t)size, 1, listing);
}

static void list(uintptr_t start, unsigned size, const char *name)
{
	if (!listing)
		listing = fopen(map_path, "a");
	if (is_dump)
		dump_entry(start, size, name);
	else
		fprintf(listing, "%lx %x %s\n", (unsigned long)start, size, name);
}

static void end_map(const char *how)
{
	fclose(listing);
	listing = NULL;
	if ((!strcmp(how, "unlink") && unlink(map_path)) ||
	    (!strcmp(how, "truncate") && truncate(map_path, 0)) ||
	    (!strcmp(how, "age") && utime(map_path, &(struct utimbuf){ 1000, 1000 })))
		exit(1);
}

static void run(long milliseconds)
{
	for (clock_t start = clock(); clock() - start < milliseconds * (CLOCKS_PER_SEC / 1000);)
		((void (*)(void))(code + ((uintptr_t)spin & 1)))();
}

/* Returns how many words it took. */
static int step(const char *word, const char *value)
{
	if (!strcmp(word, "file")) {
		map_file(value);
	} else if (!strcmp(word, "list")) {
		list((uintptr_t)code, 256, value);
	} else if (!strcmp(word, "pad")) {
		for (long i = atol(value); i; i--)
			list(0x10000 + 16 * (uintptr_t)i, 16, "a function that never runs");
	} else if (!strcmp(word, "run")) {
		run(atol(value));
	} else {
		return 1;
	}
	return 2;
}

static void plain_step(const char *word)
{
	int status;

	if (!strcmp(word, "anon") || !strcmp(word, "label"))
		map_code(MAP_PRIVATE | MAP_ANONYMOUS, -1);
	if (!strcmp(word, "label") && prctl(SET_VMA, 0, code, ROOM, "my code"))
		exit(77);
	if (!strcmp(word, "dump"))
		open_dump();
	is_buffered |= !strcmp(word, "buffer");
	if (!strcmp(word, "hole") && ftruncate(fileno(listing), 1 << 30))
		exit(1);
	if (strstr("unlink truncate age close", word))
		end_map(word);
	if (!strcmp(word, "fork") && fork())
		_exit(wait(&status) < 0 || status);
	if (!strcmp(word, "fork"))
		begin_process();
	if (!strcmp(word, "wait") && dprintf(1, "%p\n", (void *)code))
		getchar();
}

int main(int argc, char **argv)
{
	begin_process();
	for (int i = 1, taken; i < argc; i += taken) {
		taken = step(argv[i], argv[i + 1]);
		if (taken == 1)
			plain_step(argv[i]);
		if (listing && !is_buffered)
			fflush(listing);
	}
	return 0;
}
