#include "core/source/periods.h"

#define WHOLE 65536U /* rates are varied in these parts of the mean */
#define PERCENT(count) ((count)*WHOLE / 100)

/* People choose timer periods that are multiples of this, or of twice this. */
#define ROUND_NS 125000
#define KEEP_OFF_NS 15000

static u64 at_rate(u64 mean, u32 parts)
{
	u64 period = (u64)((double)mean * WHOLE / parts + 0.5);

	return MAX(period, 1);
}

static bool is_round(u64 period_ns)
{
	return period_ns > KEEP_OFF_NS && (period_ns + KEEP_OFF_NS) % ROUND_NS < 2 * KEEP_OFF_NS;
}

void periods_draw_pair(struct random *random, u64 mean, bool is_clock, u64 pair[2])
{
	/* A few means have hardly any pair that keeps off round periods, so the tries are limited. */
	for (int tries = 0; tries < 32; tries++) {
		u32 step = (u32)random_between(random, PERCENT(3), PERCENT(20));

		pair[0] = at_rate(mean, WHOLE + step);
		pair[1] = at_rate(mean, WHOLE - step);
		if (!is_clock || (!is_round(pair[0]) && !is_round(pair[1])))
			return;
	}
}

u64 periods_draw_near(struct random *random, u64 mean)
{
	u32 step = (u32)random_between(random, PERCENT(2), PERCENT(4));

	return at_rate(mean, random_next(random) & 1 ? WHOLE + step : WHOLE - step);
}
