/*
 * split [SECONDS]: spends that much CPU time in three functions, about 60:30:10, and prints as
 * JSON the percentages that it measured itself.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static volatile unsigned sink;

/* The constants differ so that the compiler cannot merge the three. */
#define SPINNER(name, step)                                                                        \
	__attribute__((noinline)) void name(unsigned long rounds);                                 \
	void name(unsigned long rounds)                                                            \
	{                                                                                          \
		unsigned value = sink;                                                             \
		while (rounds--)                                                                   \
			value = (value ^ value >> 7) * (step) + 1;                                 \
		sink = value;                                                                      \
	}

SPINNER(large, 69069)
SPINNER(medium, 1664525)
SPINNER(small, 22695477)

static double cpu_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	static void (*const parts[])(unsigned long) = { large, medium, small };
	static const unsigned long tenths[] = { 6, 3, 1 };
	double wanted = argc > 1 ? strtod(argv[1], NULL) : 2, spent[3] = { 0 }, total = 0;
	unsigned long unit = 1000;

	while (total < wanted) {
		double before = total;

		for (int i = 0; i < 3; i++) {
			double start = cpu_seconds(), took;

			parts[i](unit * tenths[i]);
			took = cpu_seconds() - start;
			spent[i] += took;
			total += took;
		}
		/* A round of 20 to 40 ms keeps the cost of reading the clock out of the profile. */
		if (total - before < 0.02)
			unit *= 2;
	}
	printf("{\"large\": %.2f, \"medium\": %.2f, \"small\": %.2f, \"seconds\": %.3f}\n",
	       100 * spent[0] / total, 100 * spent[1] / total, 100 * spent[2] / total, total);
	return 0;
}
