#include "core/event/generic.h"

#include "core/base/text.h"

/* Each list is in the order of the kernel's numbers. */
static const char hardware_names[] = "cycles\0instructions\0cache-references\0cache-"
				     "misses\0branches\0branch-misses\0bus-cycles\0"
				     "stalled-cycles-frontend\0stalled-cycles-backend\0ref-cycles";
static const char software_names[] =
	"cpu-clock\0task-clock\0page-faults\0context-switches\0cpu-migrations\0minor-faults\0"
	"major-faults\0alignment-faults\0emulation-faults";
static const char cache_names[] = "L1-dcache\0L1-icache\0LLC\0dTLB\0iTLB\0branch\0node";
static const char access_names[] =
	"loads\0load-misses\0stores\0store-misses\0prefetches\0prefetch-misses";
enum { HARDWARE_EVENTS = 10, SOFTWARE_EVENTS = 9, CACHES = 7, ACCESSES = 6 };

/* Pairs of another name and ours. */
static const char aliases[] =
	"cpu-cycles\0cycles\0branch-instructions\0branches\0faults\0page-faults\0"
	"cs\0context-switches\0migrations\0cpu-migrations\0";

static const char *nth(const char *names, u32 index)
{
	while (index--)
		names += strlen(names) + 1;
	return names;
}

bool generic_event(u32 index, struct event *event)
{
	u32 software = index - HARDWARE_EVENTS, cached = software - SOFTWARE_EVENTS;
	u32 cache = cached / ACCESSES, access = cached % ACCESSES;

	*event = (struct event){ .is_hardware = true };
	if (index < HARDWARE_EVENTS) {
		event->type = PERF_TYPE_HARDWARE;
		event->config = index;
		event->is_cycles =
			index == PERF_COUNT_HW_CPU_CYCLES || index == PERF_COUNT_HW_REF_CPU_CYCLES;
		TEXT_COPY(event->name, nth(hardware_names, index));
	} else if (software < SOFTWARE_EVENTS) {
		event->type = PERF_TYPE_SOFTWARE;
		event->config = software;
		event->is_hardware = false;
		event->is_clock = software <= PERF_COUNT_SW_TASK_CLOCK;
		TEXT_COPY(event->name, nth(software_names, software));
	} else if (cache < CACHES) {
		event->type = PERF_TYPE_HW_CACHE;
		event->config = cache | access / 2 << 8 | access % 2 << 16;
		TEXT_FORMAT(event->name, "%s-%s", nth(cache_names, cache),
			    nth(access_names, access));
	}
	return *event->name;
}

bool generic_find(const char *name, struct event *event)
{
	for (const char *alias = aliases; *alias; alias = nth(alias, 2))
		if (names_equal(alias, name))
			name = nth(alias, 1);
	for (u32 i = 0; generic_event(i, event); i++)
		if (names_equal(event->name, name))
			return true;
	return false;
}
