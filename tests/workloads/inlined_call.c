/* Spends a third of a second on one line of a function that is always inlined. */
#include <time.h>

static volatile unsigned sink = 7;

static inline __attribute__((always_inline)) unsigned scramble(unsigned value, unsigned divisor)
{
	return ((value * 69069 / divisor * 1664525 / divisor) ^ value) + 1; /* the hot line */
}

__attribute__((noinline)) static void churn(void)
{
	unsigned value = sink, divisor = sink | 1;

	for (int i = 0; i < 1000000; i++)
		value = scramble(value, divisor);
	sink = value;
}

int main(void)
{
	while (clock() < CLOCKS_PER_SEC / 3)
		churn();
	return 0;
}
