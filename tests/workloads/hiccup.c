/*
 * hiccup SECONDS [AT [IDLE_MS]]: a steady loop of frames. At AT seconds, if that is above 0, one frame
 * has a hiccup of 60 ms of CPU time; it prints when that began and ended, in seconds since 1970. With
 * IDLE_MS it sleeps that long after each frame.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define HICCUP_SECONDS 0.06
#define ROUNDS 100000UL

static volatile unsigned sink;

/* The constants differ so that the compiler cannot merge them. */
#define SPINNER(name, step)                                                                        \
	__attribute__((noinline)) void name(unsigned long rounds);                                 \
	void name(unsigned long rounds)                                                            \
	{                                                                                          \
		unsigned value = sink;                                                             \
		while (rounds--)                                                                   \
			value = (value ^ value >> 7) * (step) + 1;                                 \
		sink = value;                                                                      \
	}

SPINNER(update, 69069)
SPINNER(draw, 1664525)
SPINNER(collect_garbage, 22695477)

static double seconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void hiccup(void)
{
	double began = seconds(CLOCK_REALTIME);
	double until = seconds(CLOCK_THREAD_CPUTIME_ID) + HICCUP_SECONDS;

	while (seconds(CLOCK_THREAD_CPUTIME_ID) < until)
		collect_garbage(2 * ROUNDS);
	printf("%.6f %.6f\n", began, seconds(CLOCK_REALTIME));
	fflush(stdout);
}

int main(int argc, char **argv)
{
	double length = argc > 1 ? strtod(argv[1], NULL) : 2;
	double at = argc > 2 ? strtod(argv[2], NULL) : 0;
	double idle_ms = argc > 3 ? strtod(argv[3], NULL) : 0;
	double start = seconds(CLOCK_MONOTONIC), now;

	while ((now = seconds(CLOCK_MONOTONIC) - start) < length || at > 0) {
		update(5 * ROUNDS);
		draw(12 * ROUNDS);
		if (at > 0 && now >= at) {
			hiccup();
			at = 0;
		}
		if (idle_ms > 0)
			usleep((useconds_t)(1000 * idle_ms));
	}
	return 0;
}
