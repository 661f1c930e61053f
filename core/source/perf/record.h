#pragma once

/* The records of perf_event, whether they come from a ring or from a perf.data file. */

#include "core/base/cursor.h"
#include "core/source/sink.h"
#include "core/sys/perf.h"

#define PERF_MAX_RECORD_BYTES 65536

/* The parts of an event's attributes that shape its records. */
struct perf_layout {
	u64 sample_type, read_format, register_mask;
	bool sample_id_all, branch_hw_index;
	bool big_endian;
};

struct perf_sample {
	struct sample sample; /* the caller sets `event`; `weight` is the period, if there is one */
	u64 time, id, stream_id;
	struct cursor raw; /* a tracepoint's fields */
	bool in_guest;
};

/*
 * `record` starts with its perf_event_header, lies at a multiple of 8, and has `bytes` bytes. The
 * sample points into it. If it is not in this CPU's byte order, parsing swaps parts of it in place.
 */
bool perf_parse_sample(const struct perf_layout *layout, void *record, u32 bytes,
		       struct perf_sample *parsed);
/* When any kind of record was written, or 0 if it does not say. */
u64 perf_record_time(const struct perf_layout *layout, const void *record, u32 bytes);
/* Where in such a record that time is, or 0. */
u32 perf_time_offset(const struct perf_layout *layout, u32 type, u32 bytes);
/* Gives the sink what a record other than a sample says. False if it is malformed. */
bool perf_apply_record(struct sink *sink, const struct perf_layout *layout, const void *record,
		       u32 bytes, u32 cpu);

/* switch_records.c: tells the account of waits of a switch, a fork or an exit. Needs WAITS. */
void perf_apply_to_waits(struct waits *waits, const struct perf_layout *layout, const void *record,
			 u32 bytes, u32 cpu, u64 time_ns);
