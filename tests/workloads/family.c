/*
 * Work that moves between threads, processes and programs.
 *
 *	family spin MS        spins in `work`
 *	family threads MS     starts two threads after a pause; they spin in `first` and `second`
 *	family orphan MS      forks and exits at once; the child spins in `first`
 *	family headless MS    the main thread exits; another spins in `first`
 *	family exec MS CMD... spins in `first`; then a second thread executes CMD
 *	family heir MS CMD... a second thread spins in `first`, and then executes CMD
 *	family plugins MS LIB...  loads each library, spins in its `run` and unloads it
 *	family crowd MS N     once standard input ends, N threads each spin for MS in `first`
 *	family brood US N     N children, one after another, each spin for US in `first`
 *
 * Built with -DPLUGIN=NAME it is such a library, which spins in NAME. Times are CPU time.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile unsigned sink;

static long long read_us(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

/* The CPU's clock needs a system call, so it is read only when the time could be up. */
#define SPINNER(name, step)                                                                        \
	__attribute__((noinline)) void name(long long us)                                          \
	{                                                                                          \
		long long end = read_us(CLOCK_THREAD_CPUTIME_ID) + us;                             \
		for (; us > 0; us = end - read_us(CLOCK_THREAD_CPUTIME_ID))                        \
			for (us += read_us(CLOCK_MONOTONIC); read_us(CLOCK_MONOTONIC) < us;)       \
				for (int i = 0; i < 20000; i++)                                    \
					sink = sink * (step) + 1;                                  \
	}

#ifdef PLUGIN
SPINNER(PLUGIN, 69069)

void run(long long us)
{
	PLUGIN(us);
	sink++;
}
#else
SPINNER(work, 69069)
SPINNER(first, 1664525)
SPINNER(second, 22695477)

static long long span_us;
static sem_t turn, done;

static void *named_thread(void *name)
{
	prctl(PR_SET_NAME, name);
	(strcmp(name, "two") ? first : second)(span_us);
	return NULL;
}

static void *exec_thread(void *command)
{
	execv(*(char **)command, command);
	exit(127);
}

static void *heir_thread(void *command)
{
	first(span_us);
	return exec_thread(command);
}

/* They take turns, so as not to starve whatever else runs on the machine. */
static void *crowd_thread(void *unused)
{
	while (sem_wait(&turn))
		;
	first(span_us);
	sem_post(&done);
	for (;;)
		pause();
	return unused;
}

static int crowd(int count)
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 64 << 10);
	sem_init(&turn, 0, 0);
	sem_init(&done, 0, 0);
	for (int i = 0; i < count; i++)
		if (pthread_create(&thread, &small, crowd_thread, NULL))
			return 1;
	puts("ready");
	fflush(stdout);
	while (getchar() != EOF)
		;
	while (count--) {
		sem_post(&turn);
		while (sem_wait(&done))
			;
	}
	puts("done");
	fflush(stdout);
	return pause();
}

static int brood(int count)
{
	while (count--) {
		pid_t child = fork();

		if (!child) {
			first(span_us / 1000);
			_exit(0);
		}
		if (waitpid(child, NULL, 0) < 0)
			return 1;
	}
	return 0;
}

static int plugins(char **paths)
{
	for (; *paths; paths++) {
		void *library = dlopen(*paths, RTLD_NOW);

		if (!library)
			return 1;
		((void (*)(long long))dlsym(library, "run"))(span_us);
		dlclose(library);
	}
	return 0;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 2 ? argv[1] : "";
	pthread_t threads[2];

	span_us = argc > 2 ? atoll(argv[2]) * 1000 : 0;
	if (!strcmp(mode, "spin")) {
		work(span_us);
	} else if (!strcmp(mode, "threads")) {
		usleep(300000);
		pthread_create(&threads[0], NULL, named_thread, "one");
		pthread_create(&threads[1], NULL, named_thread, "two");
		pthread_join(threads[0], NULL);
		pthread_join(threads[1], NULL);
	} else if (!strcmp(mode, "orphan")) {
		if (!fork())
			first(span_us);
	} else if (!strcmp(mode, "headless")) {
		pthread_create(&threads[0], NULL, named_thread, "one");
		pthread_exit(NULL);
	} else if (!strcmp(mode, "exec")) {
		first(span_us);
		pthread_create(&threads[0], NULL, exec_thread, argv + 3);
		pause();
	} else if (!strcmp(mode, "heir")) {
		pthread_create(&threads[0], NULL, heir_thread, argv + 3);
		pause();
	} else if (!strcmp(mode, "plugins")) {
		return plugins(argv + 3);
	} else if (!strcmp(mode, "crowd")) {
		return crowd(atoi(argv[3]));
	} else if (!strcmp(mode, "brood")) {
		return brood(atoi(argv[3]));
	} else {
		return 2;
	}
	return 0;
}
#endif
