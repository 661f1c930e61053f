//build: SOURCE_POLL

/*
 * A clock's resolution does not tell how a kernel times its waits, nor when it lets a waking task
 * run. By chance, a quarter of all gaps come within an eighth of a tick of a whole number of ticks.
 */

#include "core/source/poll/cadence.h"

#include "core/sys/clock.h"

#define LEAST_GAPS 50

/* The longest first: a multiple of one tick is also a multiple of some shorter ones. */
static const u16 ticks_hz[USUAL_TICKS] = { 100, 128, 200, 250, 300, 1000, 1024 };

static bool is_whole_ticks(u64 gap_ns, u32 hz)
{
	u32 tick = (u32)SECOND / hz;

	return gap_ns > tick / 2 && (gap_ns + tick / 8) % tick < tick / 4;
}

void cadence_note(struct cadence *cadence, u64 planned_gap_ns, u64 real_gap_ns)
{
	for (u32 i = 0; i < USUAL_TICKS; i++)
		if (!is_whole_ticks(planned_gap_ns, ticks_hz[i])) {
			cadence->planned_off[i]++;
			cadence->fell_on[i] += is_whole_ticks(real_gap_ns, ticks_hz[i]);
		}
}

u32 cadence_tick_hz(const struct cadence *cadence)
{
	for (u32 i = 0; i < USUAL_TICKS; i++)
		if (cadence->planned_off[i] >= LEAST_GAPS &&
		    cadence->fell_on[i] > cadence->planned_off[i] / 5 * 3)
			return ticks_hz[i];
	return 0;
}
