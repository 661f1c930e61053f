#pragma once

/* What the parts of the perf.data reader share. */

#include "core/image/symbolizer.h"
#include "core/source/import/order.h"
#include "core/source/import/perf_data.h"
#include "core/source/perf/record.h"

#define RECORD_HEADER_BYTES 8
#define MAX_SECTION_BYTES (256U << 20)

struct data_event {
	struct perf_layout layout;
	u32 type;
	u64 config;
	char name[64];
	bool has_generic_name, is_dummy;
	u32 flags;  /* enum event_flag */
	u64 period; /* 0 for a hardware event that follows a frequency */
	u32 id;     /* the profile's */
	u64 samples, weight;
};

struct event_of_id {
	u64 key;
	u32 event;
};

struct known_build_id {
	u32 key; /* the path, as one of the profile's strings */
	u32 identity;
};

/* A file that simpleperf's recording maps. */
struct mapped_file {
	u32 key; /* the path, as one of the profile's strings */
	bool is_generated;
	u64 lowest_offset;
};

struct kernel_range {
	u64 start, length;
	u32 module; /* one of the profile's strings; "" for the kernel proper */
};

struct section {
	u64 offset, bytes;
};

struct perf_data {
	struct segment *segment;
	struct profile *profile; /* the segment's */
	const char *name;
	struct err *err;
	int fd;
	bool big_endian, is_stream;
	u64 file_bytes, modified_ns; /* 0 for a pipe */
	struct section records;      /* in a stream or an unfinished file they run to the end */
	struct section symbols[2];   /* simpleperf's, in their older and newer form */
	bool unfinished, cut_short, has_trace, has_switches, is_simpleperf;
	u64 stated_end_ns; /* by the wall clock, if the recording tells it */
	u64 wall_ahead_ns; /* of the samples' clock, if it tells that */

	VEC(struct data_event) events;
	TABLE(struct event_of_id) ids;
	TABLE(struct known_build_id) build_ids;
	TABLE(struct mapped_file) mapped;
	VEC(struct kernel_range) kernel;
	char anchor[32]; /* a kernel symbol, and where it was */
	u64 anchor_address;

	struct symbolizer *symbolizer;
	struct order order;
	struct sink *sink; /* opened at the first record that needs it */
	u64 first_ns, last_ns, swept_ns;
	u64 unreadable; /* records */
	u64 lost_in_rings, lost_in_all;
};

/* Each int is 0, or -1 with data->err set. */
int data_refuse(struct perf_data *data, const char *what, const char *advice);
int data_refuse_compression(struct perf_data *data);

/* header.c */
int data_read_header(struct perf_data *data);
/* Fills `bytes`. A section that the file does not hold in full is left empty. */
int data_read_section(struct perf_data *data, struct section section, byte_buffer *bytes);
int data_take_feature(struct perf_data *data, u64 feature, struct cursor *cursor);

/* events.c. The first moves the cursor to what follows the attributes. */
int data_add_event(struct perf_data *data, struct cursor *cursor, u64 attribute_bytes);
int data_add_id(struct perf_data *data, u64 id, u64 event);
void data_name_events(struct perf_data *data, struct cursor *cursor);
bool data_gives_wait_stacks(const struct perf_data *data, const struct data_event *event);
int data_enter_events(struct perf_data *data); /* in the profile */
struct data_event *data_event_of(struct perf_data *data, const u8 *record, u32 bytes); /* or NULL */

/* names.c */
int data_take_build_id(struct perf_data *data, struct cursor *cursor); /* one record */
int data_take_kernel_mapping(struct perf_data *data, const u8 *record, u32 bytes);
bool data_is_kernel_address(const struct perf_data *data, u64 address);
int data_save_names(struct perf_data *data);

/* code.c */
u64 data_end_ns(const struct perf_data *data); /* by the wall clock; for a pipe, now */
void data_lend_code(struct perf_data *data);   /* to the sink's unwinder */
void data_advise_on_cut_stacks(struct perf_data *data);

/* origin.c */
void data_find_origin(struct perf_data *data, u8 *scratch, size_t size);

/* simpleperf_records.c. The last two change what they are given. */
void data_take_simpleperf_facts(struct perf_data *data, struct cursor *cursor);
int data_take_simpleperf_mapping(struct perf_data *data, u8 *record, u32 bytes);
void data_read_simpleperf_chain(const struct perf_data *data, struct sample *sample, u64 *chain);

/* simpleperf.c */
int data_save_simpleperf_names(struct perf_data *data);
