/*
 * Usage: crowd threads|processes|mappings COUNT
 * Makes many of one thing, with the same work in each. It prints a line when it is ready, and
 * starts the work a second later, which gives a profiler time to attach.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_barrier_t start;

static void work(int rounds)
{
	for (volatile int i = 0; i < rounds; i++)
		;
}

static void await_profiler(void)
{
	puts("ready");
	fflush(stdout);
	sleep(1);
}

static void *thread_main(void *unused)
{
	pthread_barrier_wait(&start);
	work(1000000);
	return unused;
}

static int run_threads(int count)
{
	pthread_t *threads = calloc(count, sizeof(*threads));

	if (!threads || pthread_barrier_init(&start, NULL, count + 1))
		return 1;
	for (int i = 0; i < count; i++)
		if (pthread_create(&threads[i], NULL, thread_main, NULL))
			return 1;
	await_profiler();
	pthread_barrier_wait(&start);
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}

static int run_processes(int count)
{
	await_profiler();
	for (int i = 0; i < count; i++) {
		int status;
		pid_t child = vfork();

		if (child == 0) {
			execl("/proc/self/exe", "crowd", NULL);
			_exit(127);
		}
		if (child < 0 || waitpid(child, &status, 0) < 0 || status)
			return 1;
	}
	return 0;
}

static int run_mappings(int count)
{
	int fd = open("/proc/self/exe", O_RDONLY);

	await_profiler();
	for (int i = 0; i < count; i++) {
		if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) == MAP_FAILED)
			return 1;
		work(20000);
	}
	return 0;
}

int main(int argc, char **argv)
{
	if (argc != 3) {
		work(20000);
		return 0;
	}
	if (!strcmp(argv[1], "threads"))
		return run_threads(atoi(argv[2]));
	if (!strcmp(argv[1], "processes"))
		return run_processes(atoi(argv[2]));
	return run_mappings(atoi(argv[2]));
}
