#include "core/source/poll/cadence.h"

#include "core/sys/clock.h"
#include "tests/support/check.h"

/* Looks at random gaps around a mean, each a little late; with `hz`, put off to the next tick. */
static u32 verdict(u64 mean_ns, u32 hz)
{
	struct cadence cadence = { 0 };
	u64 now = 0;

	for (int i = 0; i < 100; i++) {
		u64 gap = mean_ns / 4 + test_random() % (mean_ns * 3 / 2), next = now + gap;

		if (hz)
			next += SECOND / hz - next % (SECOND / hz);
		next += test_random() % (80 * MICROSECOND);
		cadence_note(&cadence, gap, next - now);
		now = next;
	}
	return cadence_tick_hz(&cadence);
}

TEST(waits_that_end_on_a_tick_are_noticed)
{
	static const u32 ticks_hz[] = { 100, 128, 200, 250, 300, 1000 };

	for (size_t i = 0; i < ARRAY_LEN(ticks_hz); i++) {
		CHECK_EQ(verdict(MILLISECOND, ticks_hz[i]), ticks_hz[i]);
		CHECK(verdict(20 * MILLISECOND, ticks_hz[i]));
	}
}

TEST(prompt_waits_raise_no_alarm)
{
	for (int run = 0; run < 2000; run++)
		CHECK_EQ(verdict(100 * MICROSECOND + test_random() % (30 * MILLISECOND), 0), 0);
}

TEST(gaps_that_were_asked_for_are_no_evidence)
{
	struct cadence cadence = { 0 };

	for (int i = 0; i < 100; i++)
		cadence_note(&cadence, 10 * MILLISECOND, 10 * MILLISECOND);
	CHECK_EQ(cadence_tick_hz(&cadence), 0);
}
