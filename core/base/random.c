#include "core/base/random.h"

#include "core/sys/clock.h"
#include "core/sys/process.h"

void random_seed(struct random *random)
{
	random->state = sys_now() ^ sys_clock(CLOCK_REALTIME) << 20 ^ (u64)sys_pid() << 44;
}

/* SplitMix64 */
u64 random_next(struct random *random)
{
	u64 mixed = random->state += 0x9e3779b97f4a7c15ULL;

	mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9ULL;
	mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebULL;
	return mixed ^ mixed >> 31;
}

u64 random_between(struct random *random, u64 low, u64 high)
{
	u64 span = high - low + 1;

	return span ? low + random_next(random) % span : random_next(random);
}
