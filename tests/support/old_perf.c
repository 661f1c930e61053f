#include "tests/support/old_perf.h"

#include <time.h>

int old_perf_refusal(int version, const struct perf_event_attr *attr, int pid, int cpu)
{
	const struct {
		int since;
		bool used;
	} features[] = {
		{ 20638, attr->sample_id_all },
		{ 30700, attr->sample_type & (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER) },
		{ 30700, attr->exclude_callchain_kernel || attr->exclude_callchain_user },
		{ 31200, attr->sample_type & PERF_SAMPLE_IDENTIFIER },
		{ 31200, attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY },
		{ 31600, attr->mmap2 || attr->comm_exec },
		{ 40100, attr->use_clockid },
		{ 40300, attr->context_switch },
		{ 40800, attr->sample_max_stack },
		{ 51200, attr->build_id },
		{ 60000, attr->read_format & PERF_FORMAT_LOST },
	};

	if (version < 20631)
		return -ENOSYS;
	for (size_t i = 0; i < sizeof(features) / sizeof(features[0]); i++)
		if (features[i].used && version < features[i].since)
			return -EINVAL;
	/* It takes this for a request for the whole CPU, which an ordinary user is denied. */
	return version <= 20632 && pid >= 0 && cpu >= 0 ? -EACCES : 0;
}

struct perf_event_attr old_perf_imitation(int version, const struct perf_event_attr *attr, int cpu)
{
	struct perf_event_attr real = *attr;

	/* 2.6.32 gives a ring to an inherited event on any CPU. No later kernel does. */
	if (version == 20632 && cpu < 0 && attr->sample_type)
		real.inherit = 0;
	/* From 2.6.35 to 3.1, records that other events write wake nobody who polls a ring's owner. */
	if (version >= 20635 && version <= 30100 && attr->watermark)
		real.wakeup_watermark = UINT32_MAX;
	/* Without a choice of clock, records carry one that is far from the monotonic clock. */
	if (version < 40100) {
		real.use_clockid = 1;
		real.clockid = CLOCK_REALTIME;
	}
	return real;
}

int old_perf_ioctl_refusal(int version, unsigned long request)
{
	if (request == PERF_EVENT_IOC_PERIOD && version < 20636)
		return -EFAULT;
	return request == PERF_EVENT_IOC_ID && version < 31200 ? -ENOTTY : 0;
}
