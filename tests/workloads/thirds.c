/*
 * thirds SECONDS [PERCENT]: three functions share that much CPU time equally, and then the second
 * is given PERCENT more. The work is measured by the clock, so a busy machine does not change it.
 */
#include <stdlib.h>
#include <time.h>

#define SLICE_SECONDS 0.01

static volatile unsigned sink;

static double cpu_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

#define SPINNER(name, step)                                                                        \
	__attribute__((noinline)) static void name(double until)                                   \
	{                                                                                          \
		while (cpu_seconds() < until)                                                      \
			for (int i = 0; i < 100000; i++)                                           \
				sink = sink * (step) + 1;                                          \
	}

SPINNER(first, 69069)
SPINNER(second, 1664525)
SPINNER(third, 22695477)

int main(int argc, char **argv)
{
	double seconds = argc > 1 ? strtod(argv[1], NULL) : 1, until = cpu_seconds();
	double extra = argc > 2 ? strtod(argv[2], NULL) / 100 : 0;

	for (int round = 0; round * 3 * SLICE_SECONDS < seconds; round++) {
		first(until += SLICE_SECONDS);
		second(until += SLICE_SECONDS * (1 + extra));
		third(until += SLICE_SECONDS);
	}
	return 0;
}
