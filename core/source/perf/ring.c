#include "core/source/perf/ring.h"

#include <sys/mman.h>

#include "core/base/cursor.h"
#include "core/sys/barrier.h"
#include "core/sys/memory.h"

/*
 * A 32-bit kernel keeps only the low half of a position, and a 64-bit one masks it by the size,
 * so the low half serves both. It also needs no 64-bit atomics, which ARMv5 and MIPS32 lack.
 */
typedef volatile u32 __attribute__((may_alias)) position;
#define LOW_HALF(field) ((position *)&(field) + HOST_IS_BIG_ENDIAN)

int ring_map(struct ring *ring, int fd, u32 bytes)
{
	size_t page = sys_page_size();
	void *map;
	int rc = sys_mmap(&map, page + bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (!rc)
		*ring = (struct ring){ .control = map, .data = (u8 *)map + page, .bytes = bytes };
	return rc;
}

void ring_unmap(struct ring *ring)
{
	if (ring->control)
		sys_munmap(ring->control, sys_page_size() + ring->bytes);
	ring->control = NULL;
}

u32 ring_head(const struct ring *ring)
{
	u32 head = *LOW_HALF(ring->control->data_head);

	sys_order_memory(); /* pairs with the kernel's, between writing records and moving the head */
	return head;
}

const void *ring_peek(const struct ring *ring, u32 offset)
{
	return ring->data + ((ring->tail + offset) & (ring->bytes - 1));
}

void *ring_record(const struct ring *ring, u32 bytes, void *spare)
{
	u32 start = ring->tail & (ring->bytes - 1), first = ring->bytes - start;

	if (bytes <= first)
		return ring->data + start;
	memcpy((u8 *)spare + first, ring->data, bytes - first);
	return memcpy(spare, ring->data + start, first);
}

void ring_release(struct ring *ring, u32 bytes)
{
	ring->tail += bytes;
	/* The record must have been read before the kernel may see that its room is free. */
	sys_order_memory();
	*LOW_HALF(ring->control->data_tail) = ring->tail;
}
