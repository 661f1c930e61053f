#pragma once

#include "core/task/target.h"

#define DEFAULT_RATE_HZ 1000
#define MAX_RATE_HZ 100000 /* the kernel's clock events have a floor of 10 us */

/* What to record, as the user gave it. Zero means the default throughout. */
struct recording {
	struct target_request target;
	word_list events; /* comma lists of NAME[:PERIOD][:u|:k] */
	u64 rate_hz;
	u64 period;
	bool fixed_period;
	const char *interval; /* MIN..MAX */
	bool stacks, off_cpu;
	const char *unwind;
	u64 stack_bytes;
	const char *source;
	bool strict;
	u64 priority;
	u64 max_memory, max_size;
	const char *timeline; /* a size, which may be 0 */
	u64 flush_ns;
};
