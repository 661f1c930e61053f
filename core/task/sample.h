#pragma once

#include "core/base/util.h"

#define MOST_STACK_COPY 65528 /* the kernel's limit */

/* One sample, from any source. All that it points to is in this CPU's byte order, but `stack`. */
struct sample {
	i32 pid, tid;
	u32 cpu;     /* or NONE */
	u32 event;   /* the profile's id */
	u64 time_ns; /* by the monotonic clock; in an import, by the recording's own */
	u64 weight;
	u64 ip; /* 0 when only the thread is known */
	bool in_kernel;
	bool hurry; /* the source is about to drop samples: spend little on this one */

	/* The kernel's call chain, innermost first, with PERF_CONTEXT_ markers; or none. */
	const u64 *chain;
	u32 chain_length;
	bool chain_is_final; /* another tool has unwound it, and its user addresses lie in calls */

	/* User registers in perf_event's numbering: a value for each bit of the mask; or none. */
	const u64 *registers;
	u64 register_mask;
	u64 peeked_sp; /* in their place, for a thread that sleeps: all that is known beside ip */
	bool is_32_bit;
	/* User memory from the stack pointer up; or none. */
	const u8 *stack;
	u32 stack_bytes;
	bool stack_is_partial; /* it filled the room for it, so there may be more */
};
