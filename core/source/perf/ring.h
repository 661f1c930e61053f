#pragma once

/* The buffer that the kernel fills with an event's records. Positions wrap at 2^32. */

#include "core/base/util.h"
#include "core/sys/perf.h"

struct ring {
	struct perf_event_mmap_page *control; /* NULL while it is not mapped */
	u8 *data;
	u32 bytes; /* a power of two */
	u32 tail;
};

int ring_map(struct ring *ring, int fd, u32 bytes); /* returns -errno */
void ring_unmap(struct ring *ring);

u32 ring_head(const struct ring *ring); /* all records before it are complete */
/* Up to 8 aligned bytes, `offset` into the record at the tail. They never wrap. */
const void *ring_peek(const struct ring *ring, u32 offset);
/* That record in one piece: where it lies, or if it wraps, copied into `spare`. */
void *ring_record(const struct ring *ring, u32 bytes, void *spare);
void ring_release(struct ring *ring, u32 bytes); /* gives the record's room back to the kernel */
