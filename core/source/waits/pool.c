//build: WAITS
/*
 * A thread's short waits, gathered into few records. The time of those whose stacks are unknown is
 * shared out among those that were seen, by their evidence, so totals are exact and shares fair.
 */

#include "core/source/waits/private.h"
#include "core/sys/memory.h"

#define POOL_ENTRIES 16
#define SHORTEST_OWN_RECORD_NS MILLISECOND
#define PATIENCE_NS SECOND /* for any evidence at all */

struct pool {
	u64 from_ns, to_ns;
	i64 unplaced_ns;
	u32 count;
	struct pooled {
		u32 stack;
		struct wait_key key;
		u64 weight, evidence;
	} entries[POOL_ENTRIES];
};

size_t pool_bytes(void)
{
	return sizeof(struct pool);
}

void pool_free(struct waits *waits, struct waiter *waiter)
{
	waits->pools -= waiter->pool != NULL;
	sys_free(waiter->pool);
	waiter->pool = NULL;
}

bool pool_has_unplaced(const struct waiter *waiter)
{
	return waiter->pool && waiter->pool->unplaced_ns > 0;
}

static void write_entries(struct waits *waits, struct waiter *waiter)
{
	struct pool *pool = waiter->pool;
	double shared_ns = (double)MAX(pool->unplaced_ns, 0), evidence = 0;

	for (u32 i = 0; i < pool->count; i++)
		evidence += (double)pool->entries[i].evidence;
	for (const struct pooled *each = pool->entries; each < pool->entries + pool->count;
	     each++) {
		struct piece piece = { pool->from_ns, pool->to_ns, each->stack, each->key };
		u64 share =
			each->evidence ? (u64)(shared_ns * (double)each->evidence / evidence) : 0;

		waiter_write(waits, waiter, &piece, each->weight + share);
	}
	pool->count = 0;
	if (evidence > 0)
		pool->unplaced_ns = MIN(pool->unplaced_ns, 0);
	if (pool->unplaced_ns <= 0)
		pool->from_ns = UINT64_MAX;
}

void pool_settle(struct waits *waits, struct waiter *waiter, bool whole)
{
	struct pool *pool = waiter->pool;

	if (!pool)
		return;
	write_entries(waits, waiter);
	if (pool->unplaced_ns > 0 && (whole || pool->to_ns - pool->from_ns > PATIENCE_NS)) {
		struct piece rest = { pool->from_ns,
				      pool->to_ns,
				      waiter->sleeping_stack,
				      { waits_recall(waits, waiter->sleeping_stack)->state,
					WAKER_UNKNOWN, NONE, NONE, NONE } };

		waiter_write(waits, waiter, &rest, (u64)pool->unplaced_ns);
		pool->unplaced_ns = 0;
	}
	if (!pool->unplaced_ns)
		pool_free(waits, waiter);
}

static struct pool *cover(struct waits *waits, struct waiter *waiter, u64 from_ns, u64 to_ns)
{
	struct pool *pool = waiter->pool;

	if (!pool) {
		pool = waiter->pool = sys_alloc(sizeof(*pool));
		if (!pool) {
			segment_drop(waits->segment, NONE, 1);
			return NULL;
		}
		waits->pools++;
		pool->from_ns = from_ns;
	}
	pool->from_ns = MIN(pool->from_ns, from_ns);
	pool->to_ns = MAX(pool->to_ns, to_ns);
	return pool;
}

static struct pooled *entry_for(struct waits *waits, struct waiter *waiter,
				const struct piece *piece)
{
	struct pool *pool = cover(waits, waiter, piece->from_ns, piece->to_ns);

	if (!pool)
		return NULL;
	for (struct pooled *each = pool->entries; each < pool->entries + pool->count; each++)
		if (each->stack == piece->stack &&
		    !memcmp(&each->key, &piece->key, sizeof(each->key)))
			return each;
	if (pool->count == POOL_ENTRIES) {
		write_entries(waits, waiter);
		cover(waits, waiter, piece->from_ns, piece->to_ns);
	}
	pool->entries[pool->count] = (struct pooled){ piece->stack, piece->key };
	return &pool->entries[pool->count++];
}

void pool_add_known(struct waits *waits, struct waiter *waiter, const struct piece *piece,
		    u64 weight)
{
	struct pooled *entry;

	if (weight >= SHORTEST_OWN_RECORD_NS && weight == piece->to_ns - piece->from_ns)
		waiter_write(waits, waiter, piece, weight);
	else if (weight && (entry = entry_for(waits, waiter, piece)))
		entry->weight += weight;
}

void pool_add_unplaced(struct waits *waits, struct waiter *waiter, u64 from_ns, u64 to_ns, i64 ns)
{
	struct pool *pool = ns ? cover(waits, waiter, from_ns, to_ns) : NULL;

	if (pool)
		pool->unplaced_ns += ns;
}

void pool_add_evidence(struct waits *waits, struct waiter *waiter, const struct piece *piece,
		       u64 evidence)
{
	struct pooled *entry = entry_for(waits, waiter, piece);

	if (entry)
		entry->evidence += evidence;
}
