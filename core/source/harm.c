#include "core/source/harm.h"

#include <math.h>

#define LEAST_SHORTFALL 20 /* each thread, CPU and lane has a period under way */

u64 margin_in_samples(u64 samples)
{
	return (u64)sqrt((double)samples);
}

/* Small shares have narrower margins, so a point is too much also in a short run. */
enum severity harm_of_loss(u64 lost, u64 due)
{
	if (lost > due / 2)
		return SEVERITY_ERROR;
	return lost > margin_in_samples(due) || lost > due / 100 ? SEVERITY_WARNING : SEVERITY_NOTE;
}

bool shortfall_matters(u64 came, u64 due, u32 precision)
{
	u64 missing = due - came;

	return due > came && missing > LEAST_SHORTFALL && missing > margin_in_samples(due) &&
	       missing > due / precision;
}
