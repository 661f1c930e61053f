//build: WAITS
#include "core/source/perf/record.h"
#include "core/source/waits/waits.h"

#define MISC_SWITCH_OUT_PREEMPT (1U << 14)

void perf_apply_to_waits(struct waits *waits, const struct perf_layout *layout, const void *record,
			 u32 bytes, u32 cpu, u64 time_ns)
{
	struct cursor cursor = cursor_over(record, bytes, layout->big_endian);
	u32 type = cursor_u32(&cursor), misc = (u32)cursor_uint(&cursor, sizeof(u16));
	bool is_life = type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT;
	bool is_switch = (type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE) &&
			 layout->sample_type & PERF_SAMPLE_TID;
	struct sample at = { .cpu = cpu, .time_ns = time_ns };

	/* The size, and in a CPU's record the other thread. */
	cursor_take(&cursor, sizeof(u16) + (type == PERF_RECORD_SWITCH_CPU_WIDE ? sizeof(u64) : 0));
	at.pid = (i32)cursor_u32(&cursor);
	cursor_take(&cursor, is_life ? sizeof(u32) : 0); /* the parent */
	at.tid = (i32)cursor_u32(&cursor);
	if (cursor.failed || !time_ns)
		return;
	if (type == PERF_RECORD_FORK)
		waits_add_thread(waits, at.pid, at.tid, time_ns, true);
	else if (type == PERF_RECORD_EXIT)
		waits_end_thread(waits, at.tid, time_ns);
	else if (is_switch && misc & PERF_RECORD_MISC_SWITCH_OUT)
		waits_leave(waits, &at, misc & MISC_SWITCH_OUT_PREEMPT);
	else if (is_switch)
		waits_arrive(waits, &at);
}
