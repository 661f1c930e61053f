#pragma once

#include "core/base/cpuset.h"
#include "core/report/report.h"

/* Comma lists of names and ids. An empty one allows all; a sample must pass each of the others. */
struct report_filter {
	word_list processes; /* names, executables or pids */
	word_list threads;   /* names or tids */
	word_list images;    /* paths or base names */
	const char *cpus;    /* 0,2-3 */
	struct cpuset cpu_set;
};

static inline bool report_filter_is_set(const struct report_filter *filter)
{
	return filter->cpus || filter->processes.len || filter->threads.len || filter->images.len;
}

/* Makes the report select by the filter, which must outlive it. Needs FEATURE_REPORT_FILTERS. */
int report_use_filter(struct report *report, struct report_filter *filter, struct err *err);
