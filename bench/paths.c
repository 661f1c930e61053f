/*
 * Usage: paths [PACE-FILE [SWITCHES]]
 * Stays busy in 1,024 call paths, each 22 frames deep from main to leaf, until it is killed. In
 * the file, where `measure` reads it, it sums how long its work would have taken undisturbed. With
 * SWITCHES, it and a second thread leave their one CPU to each other so many times a second.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define SLICE_ROUNDS 4 /* far shorter than the gap between two samples */
#define WINDOW_SLICES 255
#define FRAME __attribute__((noipa)) static unsigned

FRAME leaf(unsigned value)
{
	for (int i = 0; i < 2000; i++)
		value = value * 1664525 + 1013904223;
	return value;
}

/* Two frames, the second chosen by one bit of the path. The additions prevent tail calls. */
#define LEVEL(bit, next)                                                                           \
	FRAME left##bit(unsigned path)                                                             \
	{                                                                                          \
		return next(path) + 1;                                                             \
	}                                                                                          \
	FRAME right##bit(unsigned path)                                                            \
	{                                                                                          \
		return next(path) + 2;                                                             \
	}                                                                                          \
	FRAME level##bit(unsigned path)                                                            \
	{                                                                                          \
		return (path >> bit & 1 ? right##bit(path) : left##bit(path)) + 3;                 \
	}

LEVEL(9, leaf)
LEVEL(8, level9)
LEVEL(7, level8)
LEVEL(6, level7)
LEVEL(5, level6)
LEVEL(4, level5)
LEVEL(3, level4)
LEVEL(2, level3)
LEVEL(1, level2)
LEVEL(0, level1)

static unsigned long now_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000UL + time.tv_nsec;
}

static int compare(const void *a, const void *b)
{
	return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

static int there[2], back[2];

static void *answer(void *unused)
{
	char byte;

	while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
		;
	return unused;
}

static int start_partner(void)
{
	pthread_t thread;
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET((unsigned)sched_getcpu(), &one);
	return sched_setaffinity(0, sizeof(one), &one) || pipe(there) || pipe(back) ||
	       pthread_create(&thread, NULL, answer, NULL);
}

static void ask_partner(void)
{
	char byte = 0;

	if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
		exit(1);
}

/*
 * A shared machine changes speed by more than a profiler costs. But most slices meet no interrupt,
 * so their median is the speed of the moment.
 */
static _Noreturn void keep_pace(volatile unsigned long *undisturbed_ns, unsigned long ask_every_ns)
{
	unsigned long asked = now_ns();
	long took[WINDOW_SLICES];

	for (unsigned path = 0;;) {
		unsigned long start = now_ns();

		for (int slice = 0; slice < WINDOW_SLICES; slice++) {
			for (int round = 0; round < SLICE_ROUNDS; round++)
				level0(path++);
			if (ask_every_ns && start - asked >= ask_every_ns) {
				asked = start - (start - asked) % ask_every_ns;
				ask_partner();
			}
			took[slice] = (long)(now_ns() - start);
			start += took[slice];
		}
		qsort(took, WINDOW_SLICES, sizeof(*took), compare);
		*undisturbed_ns += took[WINDOW_SLICES / 2] * WINDOW_SLICES;
	}
}

int main(int argc, char **argv)
{
	unsigned long *pace;
	int fd;

	for (unsigned path = 0; argc < 2; path++)
		level0(path);
	fd = open(argv[1], O_RDWR | O_CREAT | O_TRUNC, 0600);
	if (fd < 0 || ftruncate(fd, sizeof(*pace)))
		return 1;
	pace = mmap(NULL, sizeof(*pace), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (pace == MAP_FAILED || (argc > 2 && start_partner()))
		return 1;
	keep_pace(pace, argc > 2 ? 2 * 1000000000UL / strtoul(argv[2], NULL, 10) : 0);
}
