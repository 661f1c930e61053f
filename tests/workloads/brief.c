/*
 * A busy parent that starts one brief child after another, and says how the CPU time was divided.
 *
 *	brief process|thread COUNT PARENT_US CHILD_US
 *
 * The parent works in `in_parent`. Each child is named "child", and works in `in_child`. Their share
 * is given by their own clocks, and by the kernel's books, which also have their exits.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile unsigned sink;
static long long child_ns, *children_ns;

static long long clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static long long thread_ns(void)
{
	return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static long long family_ns(void)
{
	struct rusage ended;

	getrusage(RUSAGE_CHILDREN, &ended);
	return clock_ns(CLOCK_PROCESS_CPUTIME_ID) +
	       (ended.ru_utime.tv_sec + ended.ru_stime.tv_sec) * 1000000000LL +
	       (ended.ru_utime.tv_usec + ended.ru_stime.tv_usec) * 1000LL;
}

#define WORKER(name, step)                                                                         \
	__attribute__((noinline)) void name(long long ns)                                          \
	{                                                                                          \
		for (ns += thread_ns(); thread_ns() < ns;)                                         \
			for (int i = 0; i < 10000; i++)                                            \
				sink = sink * (step) + 1;                                          \
	}

WORKER(in_parent, 69069)
WORKER(in_child, 1664525)

static void *child(void *unused)
{
	prctl(PR_SET_NAME, "child");
	in_child(child_ns);
	*children_ns += thread_ns();
	return unused;
}

static int run_process(void)
{
	pid_t pid = fork();

	if (!pid) {
		child(NULL);
		_exit(0);
	}
	return waitpid(pid, NULL, 0) < 0;
}

static int run_thread(void)
{
	pthread_t thread;

	return pthread_create(&thread, NULL, child, NULL) || pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
	if (argc != 5)
		return 2;
	child_ns = atoll(argv[4]) * 1000;
	children_ns = mmap(NULL, sizeof(*children_ns), PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (children_ns == MAP_FAILED)
		return 1;
	for (int left = atoi(argv[2]); left > 0; left--) {
		if (strcmp(argv[1], "thread") ? run_process() : run_thread())
			return 1;
		in_parent(atoll(argv[3]) * 1000);
	}
	printf("{\"children\": %.2f, \"with_exits\": %.2f}\n",
	       100.0 * (double)*children_ns / (double)(*children_ns + thread_ns()),
	       100 - 100.0 * (double)thread_ns() / (double)family_ns());
	return 0;
}
