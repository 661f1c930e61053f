//build: APPLET_IMPORT

#include "core/source/import/order.h"

#define MAX_QUEUED_BYTES (32U << 20)

static int compare_records(const void *first, const void *second)
{
	const struct queued_record *a = first, *b = second;

	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	return (a->offset > b->offset) - (a->offset < b->offset);
}

/* Each record starts at a multiple of 8. Returns its offset, or NONE. */
static u32 append(byte_buffer *buffer, const u8 *record, u32 bytes)
{
	u32 offset = buffer->len;

	if (!buffer_append(buffer, record, bytes) || !vec_splice(buffer, NONE, 0, -bytes & 7))
		return NONE;
	return offset;
}

/* Delivers the records up to `until`, and then further ones while more than `keep` bytes wait. */
static int deliver_until(struct order *order, u64 until, u32 keep)
{
	u32 waiting = order->bytes.len, kept = 0;
	byte_buffer emptied = order->bytes;
	int rc = 0;

	vec_sort(&order->queue, compare_records);
	vec_each(&order->queue, each) {
		u8 *record = emptied.at + each->offset;

		if (rc)
			break;
		if (each->time <= until || waiting > keep) {
			if (each->time > until)
				order->forced_until = each->time;
			waiting -= (each->bytes + 7) & ~7U;
			rc = order->deliver(order->user, record, each->bytes, each->time);
		} else {
			each->offset = append(&order->spare, record, each->bytes);
			rc = each->offset == NONE ? -ENOMEM : 0;
			order->queue.at[kept++] = *each;
		}
	}
	order->queue.len = kept;
	order->bytes = order->spare;
	order->spare = emptied;
	order->spare.len = 0;
	return rc;
}

int order_add(struct order *order, const u8 *record, u32 bytes, u64 time)
{
	u32 offset = append(&order->bytes, record, bytes);

	if (offset == NONE || !vec_reserve(&order->queue, 1))
		return -ENOMEM;
	order->queue.at[order->queue.len++] = (struct queued_record){ time, offset, bytes };
	order->newest = MAX(order->newest, time);
	order->late += time < order->forced_until;
	return order->bytes.len > MAX_QUEUED_BYTES ? deliver_until(order, 0, MAX_QUEUED_BYTES / 2)
						   : 0;
}

/* What the round before had seen is safe now: each ring has since been read past that time. */
int order_end_round(struct order *order)
{
	u64 safe = order->round_newest;

	order->round_newest = order->newest;
	return deliver_until(order, safe, NONE);
}

int order_finish(struct order *order)
{
	return deliver_until(order, ~0ULL, NONE);
}

void order_free(struct order *order)
{
	vec_free(&order->queue);
	vec_free(&order->bytes);
	vec_free(&order->spare);
}
