/*
 * waiter MODE SECONDS [ARGUMENT]: programs that wait.
 *   mix       computes, sleeps and reads a slow pipe, and prints the seconds of each
 *   hogs      three threads that only compute, on one CPU
 *   lock      a lock that is held in one function, by a thread that spends more time in another
 *   queue     four threads that parse a little and queue for a lock behind slow output
 *   deadlock  two threads that wait for each other, among a pool of idle ones
 *   pool      one thread that works and sleeps, among a pool of idle ones
 *   pingpong  two threads that answer each other through pipes, one from two functions. Each turn
 *             takes ARGUMENT rounds of work. Prints the turns and the seconds of each function
 *   calm      waits briefly in epoll_wait, again and again, and prints how often that failed
 */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define IDLE_THREADS 24
/* What follows the body keeps its last call from becoming a jump. */
#define FUNCTION(name, body)                                                                       \
	__attribute__((noinline)) void name(void);                                                 \
	void name(void)                                                                            \
	{                                                                                          \
		body;                                                                              \
		sink += __LINE__;                                                                  \
	}
#define THREAD(name, body)                                                                         \
	static void *name(void *unused)                                                            \
	{                                                                                          \
		prctl(PR_SET_NAME, #name);                                                         \
		do {                                                                               \
			body;                                                                      \
		} while (seconds() < end);                                                         \
		return unused;                                                                     \
	}
#define SPIN(count)                                                                                \
	for (unsigned long left = (count); left; left--)                                           \
	sink = sink * 69069 + 1

static _Thread_local volatile unsigned sink;
static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
static unsigned long rounds_a_ms, turn_rounds;
static int there[2], back[2];
static double end, spent[3];

static double seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void timed(void (*function)(void), double *total)
{
	double began = seconds();

	function();
	*total += seconds() - began;
}

static inline __attribute__((always_inline)) char receive(const int *from)
{
	char byte = 0;

	return read(from[0], &byte, 1) == 1 ? byte : (char)0;
}

static void pass(const int *to, char byte)
{
	if (write(to[1], &byte, 1) != 1)
		exit(1);
}

static pthread_t start(void *(*function)(void *))
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, function, NULL))
		exit(1);
	return thread;
}

FUNCTION(compute, SPIN(6 * rounds_a_ms))
FUNCTION(nap, usleep(9000))
FUNCTION(fetch, pass(there, 1); receive(back))
FUNCTION(prepare, SPIN(27 * rounds_a_ms))
FUNCTION(update, SPIN(12 * rounds_a_ms))
FUNCTION(parse, SPIN(rounds_a_ms / 8))
FUNCTION(store, usleep(2000))
FUNCTION(take_first, pthread_mutex_lock(&first))
FUNCTION(take_second, pthread_mutex_lock(&second))
FUNCTION(await_work, receive(there))
FUNCTION(ask_little, pass(there, 1); receive(back))
FUNCTION(ask_much, pass(there, 3); receive(back))

THREAD(hog, compute())
THREAD(holder, prepare(); take_first(); update(); pthread_mutex_unlock(&first))
THREAD(client, take_first(); pthread_mutex_unlock(&first); usleep(4000))
THREAD(worker, parse(); take_first(); store(); pthread_mutex_unlock(&first))
THREAD(forward, take_first(); nap(); nap(); take_second())
THREAD(backward, take_second(); nap(); nap(); take_first())
THREAD(idler, await_work())

static void *serve_slowly(void *unused)
{
	prctl(PR_SET_NAME, "server");
	while (receive(there)) {
		usleep(14000);
		pass(back, 1);
	}
	return unused;
}

static void *answer(void *unused)
{
	prctl(PR_SET_NAME, "server");
	for (char size; (size = receive(there)); pass(back, 1))
		SPIN((unsigned long)size * turn_rounds);
	return unused;
}

static void mix(void)
{
	start(serve_slowly);
	while (seconds() < end) {
		timed(compute, &spent[0]);
		timed(nap, &spent[1]);
		timed(fetch, &spent[2]);
	}
	printf("compute %f\nnap %f\nfetch %f\n", spent[0], spent[1], spent[2]);
}

static void hogs(void)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET((unsigned)sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	start(hog);
	start(hog);
	while (seconds() < end)
		compute();
}

static void lock(void)
{
	start(holder);
	pthread_join(start(client), NULL);
}

static void queue(void)
{
	for (int i = 0; i < 3; i++)
		start(worker);
	pthread_join(start(worker), NULL);
}

static void pool(void)
{
	for (int i = 0; i < IDLE_THREADS; i++)
		start(idler);
	while (seconds() < end) {
		compute();
		nap();
	}
}

static void deadlock(void)
{
	start(forward);
	start(backward);
	usleep(100000);
	puts("stuck");
	fflush(stdout);
	usleep((useconds_t)(1e6 * (end - seconds())));
}

static void pingpong(void)
{
	unsigned long turns = 0;

	start(answer);
	for (; seconds() < end; turns += 2) {
		timed(ask_little, &spent[0]);
		timed(ask_much, &spent[1]);
	}
	printf("turns %lu\nask_little %f\nask_much %f\n", turns, spent[0], spent[1]);
}

static void calm(void)
{
	int set = epoll_create1(0), failures = 0;
	struct epoll_event event;

	while (seconds() < end) {
		SPIN(turn_rounds);
		failures += epoll_wait(set, &event, 1, 1) < 0 && errno == EINTR;
	}
	printf("failures %d\n", failures);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = { { "mix", mix },     { "hogs", hogs },         { "lock", lock },
		      { "queue", queue }, { "deadlock", deadlock }, { "pool", pool },
		      { "calm", calm },   { "pingpong", pingpong } };
	double began = seconds();

	if (argc < 3 || pipe(there) || pipe(back))
		return 2;
	for (; seconds() < began + 0.004; rounds_a_ms += 2000 / 4)
		SPIN(2000);
	turn_rounds = argc > 3 ? strtoul(argv[3], NULL, 10) : 0;
	end = began + strtod(argv[2], NULL);
	for (size_t i = 0; i < sizeof(modes) / sizeof(modes[0]); i++)
		if (!strcmp(argv[1], modes[i].name)) {
			modes[i].run();
			return 0;
		}
	return 2;
}
