//kconfig: config FEATURE_INTERVAL
//kconfig:	bool "--interval: gaps between samples drawn from a range"
//kconfig:	default SET_DEFAULT
//kconfig:	help
//kconfig:	  For watching a slow device for days at next to no cost.
#include "core/base/parse.h"
#include "core/base/text.h"
#include "core/collect/request.h"
#include "core/sys/clock.h"

#define SHORTEST_GAP_NS MILLISECOND /* each gap costs the collector a wake-up */
#define LONGEST_GAP_NS (60 * SECOND)

int request_read_interval(const char *text, struct plan *plan, struct err *err)
{
	const char *dots = strstr(text, "..");
	char first[32];
	u64 number;

	if (plan->fixed_period)
		return err_usage(err, "--interval varies the period; leave out --fixed-period");
	text_copy(first, MIN(sizeof(first), dots ? (size_t)(dots - text) + 1 : 1), text);
	/* "10..100ms" could mean either unit for the first, so both need one. */
	if (!dots || parse_decimal(first, 1, &number) || parse_decimal(dots + 2, 1, &number) ||
	    !parse_duration(first, 1, &plan->min_gap_ns) ||
	    !parse_duration(dots + 2, 1, &plan->max_gap_ns) ||
	    plan->min_gap_ns >= plan->max_gap_ns || plan->min_gap_ns < SHORTEST_GAP_NS ||
	    plan->max_gap_ns > LONGEST_GAP_NS)
		return err_usage(err,
				 "--interval cannot be '%s'; give a rising range within 1ms..60s, "
				 "with units, such as 10ms..100ms",
				 text);
	return 0;
}
