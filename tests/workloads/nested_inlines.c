/*
 * Inlined calls two deep, whose code the compiler spreads over several ranges. Each -DUNIT=NAME
 * gives another compilation unit, with a function of that name.
 */
#ifndef UNIT
#define UNIT unit
#endif

struct tally {
	unsigned long odd_values, even_values, rare_values, largest_value;
};

unsigned UNIT(const unsigned *values, int count, struct tally *tally);
void rarely(unsigned value);

static inline __attribute__((always_inline)) unsigned innermost(unsigned value, struct tally *tally)
{
	if (__builtin_expect(value % 1009 == 7, 0)) {
		rarely(value);
		tally->rare_values++;
	}
	return value * 2654435761U + (value >> 7);
}

static inline __attribute__((always_inline)) unsigned between(unsigned value, struct tally *tally)
{
	if (value & 1) {
		tally->odd_values++;
		return innermost(value, tally) ^ 5;
	}
	tally->even_values++;
	return innermost(value / 3, tally) + 9;
}

unsigned UNIT(const unsigned *values, int count, struct tally *tally)
{
	unsigned sum = 0;

	for (int i = 0; i < count; i++)
		sum += between(values[i] + sum, tally);
	return sum;
}
