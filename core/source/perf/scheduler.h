#pragma once

/* The scheduler's tracepoints: in which state a thread leaves its CPU, and who wakes it. */

#include "core/base/table.h"
#include "core/event/tracefs.h"
#include "core/source/perf/record.h"
#include "core/source/waits/waits.h"

enum { SWITCH_PREV_PID, SWITCH_PREV_STATE, SWITCH_NEXT_NAME, SWITCH_NEXT_PID, SWITCH_FIELDS };
enum { WAKE_FLAGS, WAKE_PID, WAKE_FIELDS };

#define WAKING_FUNCTIONS 4

struct local_tid {
	i32 key, tid;
};

struct scheduler {
	int switch_id, wake_id; /* 0 for one that cannot be had */
	struct trace_field switch_fields[SWITCH_FIELDS], wake_fields[WAKE_FIELDS];
	struct waking_code {
		u64 start, end;
		enum waker_kind kind;
	} waking_code[WAKING_FUNCTIONS];
	/* Tracepoints give the ids of the first pid namespace. In any other, switches tell ours. */
	TABLE(struct local_tid) local_tids;
	char next_name[17];
};

void scheduler_find(struct scheduler *scheduler); /* it is zeroed */
void scheduler_free(struct scheduler *scheduler);
struct departure scheduler_read_switch(struct scheduler *scheduler,
				       const struct perf_sample *parsed);
void scheduler_read_wake(const struct scheduler *scheduler, const struct perf_sample *parsed,
			 struct waits *waits);
