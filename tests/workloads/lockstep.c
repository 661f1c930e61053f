/*
 * lockstep PERIOD_US SECONDS [thread|sleep]: spends the first fifth of every period in `burst`.
 * It spends the rest in `rest`, or with "sleep" asleep on a timer; with "thread" it works in a new
 * thread. It prints as JSON what it measured itself: burst's percentage of the two functions, and
 * its own use of one CPU.
 */
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SECOND 1000000000LL
#define PREEMPTED_NS 200000 /* a longer step between two looks at the clock was not ours */

static long long period, run_time;
static bool sleeps;
static volatile unsigned sink;

static long long read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

/* Spins until a time and returns how long it ran. */
#define SPINNER(name, step)                                                                        \
	__attribute__((noinline)) long long name(long long until);                                 \
	long long name(long long until)                                                            \
	{                                                                                          \
		long long ran = 0, last = read_clock(CLOCK_MONOTONIC), now;                        \
		unsigned value = sink;                                                             \
		for (; last < until; last = now) {                                                 \
			for (int i = 0; i < 1000; i++)                                             \
				value = (value ^ value >> 7) * (step) + 1;                         \
			now = read_clock(CLOCK_MONOTONIC);                                         \
			ran += now - last < PREEMPTED_NS ? now - last : 0;                         \
		}                                                                                  \
		sink = value;                                                                      \
		return ran;                                                                        \
	}

SPINNER(burst, 69069)
SPINNER(rest, 1664525)

static void *work(void *unused)
{
	long long begun = read_clock(CLOCK_MONOTONIC), in_burst = 0, in_rest = 0, now = begun;
	long long cpu = read_clock(CLOCK_THREAD_CPUTIME_ID);

	for (; now - begun < run_time; now = read_clock(CLOCK_MONOTONIC)) {
		long long start = now - now % period, end = start + period;
		struct timespec wake = { (time_t)(end / SECOND), (long)(end % SECOND) };

		in_burst += burst(start + period / 5);
		if (sleeps)
			clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &wake, NULL);
		else
			in_rest += rest(end);
	}
	cpu = read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu;
	printf("{\"burst\": %.2f, \"cpu_percent\": %.2f, \"seconds\": %.3f}\n",
	       in_burst ? 100.0 * (double)in_burst / (double)(in_burst + in_rest) : 0,
	       100.0 * (double)cpu / (double)(now - begun), (double)cpu / SECOND);
	return unused;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 3 ? argv[3] : "";
	pthread_t thread;

	if (argc < 3) {
		fputs("usage: lockstep PERIOD_US SECONDS [thread|sleep]\n", stderr);
		return 2;
	}
	period = (long long)(strtod(argv[1], NULL) * 1000);
	run_time = (long long)(strtod(argv[2], NULL) * SECOND);
	sleeps = !strcmp(mode, "sleep");
	if (!strcmp(mode, "thread"))
		return pthread_create(&thread, NULL, work, NULL) || pthread_join(thread, NULL);
	work(NULL);
	return 0;
}
