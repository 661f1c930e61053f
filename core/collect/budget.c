//kconfig: config FEATURE_CPU_BUDGET
//kconfig:	bool "Lower the rate to keep the collector under 5% of a CPU"
//kconfig:	default SET_DEFAULT
/*
 * The first samples of any code cost the most, so the rate falls fast and then recovers. Shares stay
 * right, as each sample's weight carries its period.
 */

#include "core/collect/budget.h"

#include "core/source/waits/waits.h"
#include "core/sys/clock.h"

#define PARTS 28            /* of the time, which leaves room under one in 20 */
#define PARTS_WITH_WAITS 22 /* looks alone take half of that */
#define WINDOW_NS (100 * MILLISECOND)
#define HASTY_COST_NS (10 * MILLISECOND) /* that ends a window early */
#define FIRST_CREDIT_NS (20 * MILLISECOND)
#define MOST_CREDIT_NS (100 * MILLISECOND)
#define MOST_DEBT_NS (50 * MILLISECOND)
#define REPAID_IN_WINDOWS 5
#define SLOW_START_NS (20 * MILLISECOND) /* of CPU time before the first sample */
#define WHOLE 16
#define FIRST_SLOWDOWN_IF_SLOW (4 * WHOLE)
#define MOST_SLOWDOWN (32 * WHOLE)
#define MOST_SLOWDOWN_WITH_BLAME (4 * WHOLE) /* a wait needs a sample of its cause */

static u32 next_slowdown(const struct budget *budget, i64 earned, u32 most)
{
	i64 allowed = MAX(earned - budget->debt_ns / REPAID_IN_WINDOWS, earned / 4);
	u64 wanted = budget->slowdown * budget->spent_ns / (u64)allowed;

	wanted = CLAMP(wanted, budget->slowdown / 2, 8ULL * budget->slowdown);
	if (wanted > WHOLE && 4 * wanted < 5ULL * budget->slowdown &&
	    5 * wanted > 4ULL * budget->slowdown)
		return budget->slowdown;
	return (u32)CLAMP(wanted, WHOLE, most);
}

static u32 most_slowdown(const struct waits *waits)
{
	return ENABLED(WAITS) && waits && waits_find_causes(waits) ? MOST_SLOWDOWN_WITH_BLAME
								   : MOST_SLOWDOWN;
}

static void set_slowdown(struct budget *budget, struct source *source, u32 slowdown)
{
	if (slowdown != budget->slowdown)
		source->kind->slow_down(source, slowdown, budget->slowdown);
	budget->slowdown = slowdown;
}

/* On a slow core, unwinding the first samples would take longer than a ring lasts. */
void budget_begin(struct budget *budget, struct source *source, u64 now, u64 used_ns)
{
	if (budget->since_ns)
		return;
	*budget =
		(struct budget){ now, 0, -(i64)FIRST_CREDIT_NS, .slowdown = WHOLE, .worst = WHOLE };
	if (used_ns > SLOW_START_NS && sink_wants_stacks(source->sink))
		set_slowdown(budget, source, FIRST_SLOWDOWN_IF_SLOW);
}

/* A few heavy samples among many light ones make margins wider than their number suggests. */
static void weigh_samples(struct budget *budget, const struct source *source)
{
	u64 samples = sink_totals(source->sink).busy_samples;

	if (samples < budget->samples)
		budget->samples = budget->sum = budget->squares = 0;
	budget->sum += (samples - budget->samples) * budget->slowdown;
	budget->squares += (samples - budget->samples) * budget->slowdown * budget->slowdown;
	budget->samples = samples;
}

void budget_describe(const struct budget *budget, const struct event *event,
		     struct profile_event *stored)
{
	if (budget->worst <= WHOLE || !budget->sum || !(event->is_clock || event->is_hardware))
		return;
	stored->flags |= EVENT_IS_UNEVEN;
	stored->period = event->period * (budget->squares / budget->sum) / budget->slowdown;
}

void budget_keep(struct budget *budget, struct source *source, u64 now, u64 spent_ns)
{
	u64 window_ns = MAX(now - budget->since_ns, MILLISECOND);
	const struct waits *waits = sink_waits(source->sink);
	i64 earned = (i64)(window_ns / (waits ? PARTS_WITH_WAITS : PARTS));
	u32 slowdown;

	weigh_samples(budget, source);
	budget->spent_ns += spent_ns;
	if (window_ns < WINDOW_NS && budget->spent_ns < HASTY_COST_NS)
		return;
	budget->debt_ns += (i64)budget->spent_ns - earned;
	budget->debt_ns = CLAMP(budget->debt_ns, -(i64)MOST_CREDIT_NS, (i64)MOST_DEBT_NS);
	slowdown = next_slowdown(budget, earned, most_slowdown(waits));
	set_slowdown(budget, source, slowdown);
	if (slowdown > budget->worst ||
	    (slowdown > WHOLE && !finding_of(sink_findings(source->sink), FINDING_OVERHEAD))) {
		budget->worst = slowdown;
		finding_set(sink_findings(source->sink), FINDING_OVERHEAD, SEVERITY_NOTE,
			    "Give -F to keep a rate.",
			    "To stay under 5%% of a CPU, opbox lowered its rate at times, as far "
			    "as %u Hz.",
			    DEFAULT_RATE_HZ * WHOLE / slowdown);
	}
	budget->since_ns = now;
	budget->spent_ns = 0;
}
