/* Whether the 95% margins hold the truth as often as they claim, on simulated samples. */

#include "core/report/rows.h"
#include "tests/support/check.h"

#define TRIALS 400
#define LEAST_HELD 368 /* 92%: what a true 95% still reaches in so few trials */

static double uniform(void)
{
	return (double)(test_random() >> 11) / 9007199254740992.0;
}

static void add_sample(struct tally *tally, u64 weight)
{
	tally_add(tally, &(struct tally){ 1, weight, (double)weight * (double)weight });
}

static bool holds(struct estimate estimate, double truth)
{
	return __builtin_fabs(estimate.percent - 100 * truth) <= estimate.margin;
}

/* One sample in ten weighs `heavy`, as when recordings of two rates are merged. */
static u32 shares_held(double truth, u32 samples, u64 heavy)
{
	u32 held = 0;

	for (u32 trial = 0; trial < TRIALS; trial++) {
		struct tally part = { 0 }, whole = { 0 };

		for (u32 i = 0; i < samples; i++) {
			add_sample(&whole, i % 10 ? 1 : heavy);
			if (uniform() < truth)
				add_sample(&part, i % 10 ? 1 : heavy);
		}
		held += holds(estimate_share(&part, &whole), truth);
	}
	return held;
}

TEST(shares_hold_for_rare_rows_few_samples_and_unequal_weights)
{
	static const double truths[] = { 0.001, 0.004, 0.02, 0.2, 0.5, 0.98, 0.998 };

	for (u32 i = 0; i < ARRAY_LEN(truths); i++) {
		CHECK(shares_held(truths[i], 20, 1) >= LEAST_HELD);
		CHECK(shares_held(truths[i], 500, 1) >= LEAST_HELD);
		CHECK(shares_held(truths[i], 500, 40) >= LEAST_HELD);
	}
}

TEST(share_margins_are_no_wider_than_they_must_be)
{
	struct tally part = { 2400, 2400, 2400 }, whole = { 4000, 4000, 4000 };
	struct estimate estimate = estimate_share(&part, &whole);

	CHECK(estimate.margin > 1.51 && estimate.margin < 1.54);
	estimate = estimate_share(&whole, &whole);
	CHECK(estimate.margin > 0.07 && estimate.margin < 0.1);
}

/* Gaps are uniform from a fifth of the mean, and a sample weighs the mean. */
TEST(cpu_use_holds_from_near_0_to_100)
{
	static const double truths[] = { 0.002, 0.03, 0.5, 0.97, 1 };
	const u64 period = 1000, span = 300 * period;
	struct report_event clock = { .flags = EVENT_CPU_TIME,
				      .period = period,
				      .covered_ns = span };
	struct report_task task = { .key.tid = 1 };
	struct report report = { .events = { &clock, 1, 1 }, .tasks = { &task, 1, 1 } };

	for (u32 i = 0; i < ARRAY_LEN(truths); i++) {
		u32 held = 0;

		for (u32 trial = 0; trial < TRIALS; trial++) {
			struct report_row row = { 0 };

			for (u64 now = period / 2; now < span; now += 200 + test_random() % 1601)
				if (uniform() < truths[i])
					add_sample(&row.clock, period);
			held += holds(row_cpu_use(&report, 0, BY_THREAD, &row), truths[i]);
		}
		CHECK(held >= LEAST_HELD);
	}
}
