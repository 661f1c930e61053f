/*
 * Usage: wander SECONDS
 * Spends this much CPU time as a compiler or an interpreter does: 256 functions call each other, some
 * calls far more often than others, so that most stacks are new and share only their outer part.
 */
#include <stdlib.h>
#include <time.h>

#define FUNCTIONS 256
#define LEAST_DEPTH 8
#define DEPTHS 16

typedef unsigned step(unsigned depth);

static step *const functions[FUNCTIONS];
static unsigned long long state = 1;

static inline unsigned next_random(void)
{
	state = state * 6364136223846793005ULL + 1442695040888963407ULL;
	return (unsigned)(state >> 32);
}

/* Each callee is half as likely as the one before it. */
static inline __attribute__((always_inline)) unsigned go_on(unsigned self, unsigned depth)
{
	unsigned sum = 0;

	if (depth)
		return functions[(self * 5 + 1 + __builtin_ctz(next_random() | 128)) % FUNCTIONS](
			       depth - 1) +
		       self;
	for (unsigned i = 0; i < 1000 + self; i++)
		sum += next_random();
	return sum;
}

#define FOUR(each, n) each(n##0) each(n##1) each(n##2) each(n##3)
#define SIXTEEN(each, n) FOUR(each, n##0) FOUR(each, n##1) FOUR(each, n##2) FOUR(each, n##3)
#define SIXTY_FOUR(each, n)                                                                        \
	SIXTEEN(each, n##0) SIXTEEN(each, n##1) SIXTEEN(each, n##2) SIXTEEN(each, n##3)
#define ALL(each) SIXTY_FOUR(each, 0) SIXTY_FOUR(each, 1) SIXTY_FOUR(each, 2) SIXTY_FOUR(each, 3)
#define DEFINE(n)                                                                                  \
	static unsigned function##n(unsigned depth)                                                \
	{                                                                                          \
		return go_on(__COUNTER__, depth);                                                  \
	}
#define LIST(n) function##n,

ALL(DEFINE)
static step *const functions[FUNCTIONS] = { ALL(LIST) };

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	while (clock() < atof(argv[1]) * CLOCKS_PER_SEC)
		for (int i = 0; i < 1000; i++)
			functions[0](LEAST_DEPTH + next_random() % DEPTHS);
	return 0;
}
