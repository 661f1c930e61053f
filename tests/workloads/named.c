/*
 * Spends its time in a static function that lies just after an exported one. With -DLIBRARY it has
 * no main; -DHOT=NAME renames the function and leaves the code as it is.
 *
 *	named [MILLISECONDS [linger]]
 */
#include <stdlib.h>
#include <time.h>

#ifndef HOT
#define HOT hot
#endif

int neighbour(int value);
unsigned run(void);

int neighbour(int value)
{
	return value + 1;
}

static inline __attribute__((always_inline)) unsigned mix(unsigned value)
{
	return value * 2654435761U + (value >> 7); /* the inlined line */
}

static __attribute__((noinline)) unsigned HOT(void)
{
	volatile unsigned value = 1;

	for (int i = 0; i < 1000000; i++)
		value = mix(value); /* the calling line */
	return value;
}

/* It needs no relocation, so it runs from wherever its file is mapped. */
unsigned run(void)
{
	return HOT() + 1;
}

#ifndef LIBRARY
int main(int argc, char **argv)
{
	long milliseconds = argc > 1 ? strtol(argv[1], NULL, 10) : 200;
	clock_t start = clock(); /* it runs on across exec */

	while (clock() - start < milliseconds * (CLOCKS_PER_SEC / 1000))
		run();
	if (argc > 2) /* until the collector has surely seen this process */
		nanosleep(&(struct timespec){ 1, 600000000 }, NULL);
	return 0;
}
#endif
