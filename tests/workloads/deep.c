/*
 * Known call stacks.
 *
 *	deep [SECONDS [MODE]]
 *
 * sort     (default) 14 levels of calls, then qsort and its callback: about 22 frames in all
 * paths    the same, but ten of the levels have two forms, which gives 1,024 paths to qsort
 * thread   as sort, in a second thread
 * signal   as sort, in a signal handler
 * aside    spins in a signal handler that has a stack of its own
 * context  spins in a coroutine; only with glibc
 * clock    reads the clock through the vdso
 * kernel   makes system calls
 * recurse  spins 500 calls deep
 * shallow  spins 3 calls deep
 * large    spins below three frames of 64 KiB
 * forever  spins in a function that never returns, called by another
 *
 * SECONDS counts the process's CPU time. It prints how many rounds it did.
 */

#include <alloca.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __clang__
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif

static volatile unsigned sink;
static volatile sig_atomic_t time_is_up;
static unsigned long rounds;

FRAME static unsigned scramble(unsigned key)
{
	for (int i = 0; i < 12; i++)
		key = (key ^ key >> 13) * 2654435761U;
	return key;
}

FRAME static int compare(const void *a, const void *b)
{
	unsigned left = scramble(*(const unsigned *)a), right = scramble(*(const unsigned *)b);

	return (left > right) - (left < right);
}

FRAME static void sort_keys(unsigned path)
{
	unsigned keys[8];

	for (unsigned round = 0; round < 16; round++) {
		for (unsigned i = 0; i < 8; i++)
			keys[i] = path + round * 8 + i;
		qsort(keys, 8, sizeof(keys[0]), compare);
		sink += keys[0];
	}
}

/* The store after each call keeps it from becoming a jump. */
#define LEVEL(name, bit, left, right)                                                              \
	FRAME static void name(unsigned path)                                                      \
	{                                                                                          \
		if (path >> (bit)&1)                                                               \
			right(path);                                                               \
		else                                                                               \
			left(path);                                                                \
		sink += (bit);                                                                     \
	}
#define LEVELS(n, next)                                                                            \
	LEVEL(level##n, (n)-4, level##next, other##next)                                           \
	LEVEL(other##n, (n)-4, level##next, other##next)

LEVEL(level14, 14, sort_keys, sort_keys)
LEVEL(other14, 14, sort_keys, sort_keys)
LEVELS(13, 14)
LEVELS(12, 13)
LEVELS(11, 12)
LEVELS(10, 11)
LEVELS(9, 10)
LEVELS(8, 9)
LEVELS(7, 8)
LEVELS(6, 7)
LEVELS(5, 6)
LEVEL(level4, 0, level5, other5)

/* A frame whose size is known only at run time. */
FRAME static void level3(unsigned path)
{
	volatile char *room = alloca(16 + (path & 32));

	room[0] = 1;
	level4(path);
	sink += (unsigned)room[0];
}

/* A frame with floating-point registers in it. */
FRAME static void level2(unsigned path)
{
	double kept = sink * 0.5;

	level3(path);
	sink += kept > 1;
}

FRAME static void level1(unsigned path)
{
	level2(path);
	sink++;
}

FRAME static void *run(void *path_mask)
{
	for (; !time_is_up; rounds++)
		level1((unsigned)(rounds & (unsigned long)path_mask));
	return NULL;
}

FRAME static void handler(int number)
{
	run(NULL);
	sink += (unsigned)number;
}

FRAME static void interrupted(void)
{
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
	sink++;
}

FRAME static void read_clock(void)
{
	struct timespec now;

	for (; !time_is_up; rounds++)
		clock_gettime(CLOCK_MONOTONIC, &now);
}

FRAME static void read_zeros(void)
{
	static char zeros[1 << 16];
	int fd = open("/dev/zero", O_RDONLY);

	while (!time_is_up && read(fd, zeros, sizeof(zeros)) > 0)
		rounds++;
}

FRAME static void spin(void)
{
	for (; !time_is_up; rounds++)
		sink = scramble(sink);
}

static char other_stack[64 << 10];

FRAME static void spin_aside(int number)
{
	spin();
	sink += (unsigned)number;
}

FRAME static void use_signal_stack(void)
{
	sigaltstack(&(stack_t){ .ss_sp = other_stack, .ss_size = sizeof(other_stack) }, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = spin_aside, .sa_flags = SA_ONSTACK },
		  NULL);
	raise(SIGUSR1);
}

FRAME static void use_coroutine(void)
{
#ifdef __GLIBC__
	static ucontext_t coroutine, back;

	getcontext(&coroutine);
	coroutine.uc_stack = (stack_t){ .ss_sp = other_stack, .ss_size = sizeof(other_stack) };
	coroutine.uc_link = &back;
	makecontext(&coroutine, (void (*)(void))spin_aside, 1, 0);
	swapcontext(&back, &coroutine);
#endif
}

FRAME static void recurse(unsigned depth, unsigned bytes)
{
	volatile char *room = alloca(bytes);

	room[0] = 1;
	if (depth > 1)
		recurse(depth - 1, bytes);
	else
		spin();
	sink += (unsigned)room[0];
}

FRAME _Noreturn static void spin_forever(void)
{
	for (volatile unsigned turns = 0;; turns++)
		continue;
}

static void leave(int number)
{
	_exit(number != SIGPROF);
}

FRAME _Noreturn static void never_return(void)
{
	signal(SIGPROF, leave);
	spin_forever();
}

static void stop(int number)
{
	time_is_up = number;
}

int main(int argc, char **argv)
{
	long micros = (long)((argc > 1 ? atof(argv[1]) : 2) * 1e6);
	struct itimerval timer = { .it_value = { micros / 1000000, micros % 1000000 } };
	const char *mode = argc > 2 ? argv[2] : "sort";
	pthread_t thread;

	signal(SIGPROF, stop);
	if (micros <= 0 || setitimer(ITIMER_PROF, &timer, NULL))
		return 2;
	if (!strcmp(mode, "sort"))
		run(NULL);
	else if (!strcmp(mode, "paths"))
		run((void *)1023);
	else if (!strcmp(mode, "thread") && !pthread_create(&thread, NULL, run, NULL))
		pthread_join(thread, NULL);
	else if (!strcmp(mode, "signal"))
		interrupted();
	else if (!strcmp(mode, "aside"))
		use_signal_stack();
	else if (!strcmp(mode, "context"))
		use_coroutine();
	else if (!strcmp(mode, "clock"))
		read_clock();
	else if (!strcmp(mode, "kernel"))
		read_zeros();
	else if (!strcmp(mode, "recurse"))
		recurse(500, 32);
	else if (!strcmp(mode, "shallow"))
		recurse(3, 32);
	else if (!strcmp(mode, "large"))
		recurse(3, 64 << 10);
	else if (!strcmp(mode, "forever"))
		never_return();
	else
		return 2;
	printf("%lu rounds\n", rounds);
	return 0;
}
