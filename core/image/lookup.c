#include "core/image/lookup.h"

/* How often each address may change hands, on average. Only hostile overlaps come near it. */
#define STEPS_PER_QUERY 256
#define SPARE_STEPS 4096

void lookup_add(struct lookup *lookup, u64 address, u32 id)
{
	struct query *query = vec_push(&lookup->queries);

	if (query) {
		query->address = address;
		query->id = id;
	} else {
		lookup->out_of_memory = true;
	}
}

static int by_address(const void *a, const void *b)
{
	u64 left = ((const struct query *)a)->address, right = ((const struct query *)b)->address;

	return (left > right) - (left < right);
}

void lookup_sort(struct lookup *lookup)
{
	vec_sort(&lookup->queries, by_address);
	lookup->steps_left = (u64)lookup->queries.len * STEPS_PER_QUERY + SPARE_STEPS;
}

static u32 first_from(const struct lookup *lookup, u64 address)
{
	u32 low = 0, high = lookup->queries.len;

	while (low < high) {
		u32 middle = low + (high - low) / 2;

		if (lookup->queries.at[middle].address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const char *lookup_name(const struct lookup *lookup, const struct query *query)
{
	return query->name ? (const char *)lookup->names.at + query->name - 1 : "";
}

const char *lookup_module(const struct lookup *lookup, const struct query *query)
{
	return strings_get(&lookup->modules, query->module);
}

void lookup_enter_module(struct lookup *lookup, const char *module)
{
	lookup->module = strings_intern(&lookup->modules, module);
	lookup->out_of_memory |= lookup->module == NONE;
}

bool lookup_offer(struct lookup *lookup, u64 start, u64 size)
{
	struct query *queries = lookup->queries.at;
	u64 end = start + size;
	u32 first = first_from(lookup, start), after = first;

	if (end < start)
		return false;
	if (first && start - 1 < queries[first - 1].ceiling - 1)
		queries[first - 1].ceiling = start;
	if (first == lookup->queries.len)
		return false;
	if (queries[first].address < end)
		after = first_from(lookup, end);
	if (after < lookup->queries.len && end > queries[after].floor)
		queries[after].floor = end;
	return size ? after > first : !queries[first].sized && start == queries[first].floor;
}

/* Among aliases, the name that programs call: exported, and with the least decoration. */
static u32 plainness(const char *name, u32 rank)
{
	return (rank > RANK_LOCAL) << 24 | (7 - (u32)MIN(strspn(name, "_"), 7)) << 20 | rank << 16 |
	       (0xffff - (u32)strnlen(name, 0xffff));
}

static bool is_better(const struct lookup *lookup, const struct query *held,
		      const struct query *offered, const char *name)
{
	const char *held_name = lookup_name(lookup, held);
	u32 held_score, score;

	if (!held->end || offered->rank == RANK_LATEST || held->sized != offered->sized)
		return offered->sized || !held->end;
	if (held->start != offered->start)
		return offered->start > held->start;
	if ((held->rank == RANK_UNSURE) != (offered->rank == RANK_UNSURE))
		return held->rank == RANK_UNSURE;
	held_score = plainness(held_name, held->rank);
	score = plainness(name, offered->rank);
	return score != held_score ? score > held_score : strcmp(name, held_name) < 0;
}

static u32 keep_name(struct lookup *lookup, const struct query *held, const char *name)
{
	/* In a sorted stream each sizeless symbol displaces the one before it: reuse that room. */
	if (held->name && !held->sized && held->name == lookup->last_name)
		lookup->names.len = held->name - 1;
	lookup->last_name = lookup->names.len + 1;
	if (buffer_append(&lookup->names, name, strlen(name) + 1))
		return lookup->last_name;
	lookup->out_of_memory = true;
	return 0;
}

static void take_answer(struct query *query, const struct query *from)
{
	query->start = from->start;
	query->end = from->end;
	query->name = from->name;
	query->module = from->module;
	query->rank = from->rank;
	query->sized = from->sized;
}

void lookup_accept(struct lookup *lookup, u64 start, u64 end, bool sized, enum symbol_rank rank,
		   const char *name)
{
	struct query offered = { .start = start,
				 .end = end,
				 .module = lookup->module,
				 .rank = (u8)rank,
				 .sized = sized };

	for (u32 i = first_from(lookup, start); i < lookup->queries.len; i++) {
		struct query *query = &lookup->queries.at[i];

		if (query->address >= end || (sized && !lookup->steps_left))
			break;
		if (is_better(lookup, query, &offered, name)) {
			if (!offered.name)
				offered.name = keep_name(lookup, query, name);
			take_answer(query, &offered);
		}
		if (!sized)
			break;
		lookup->steps_left--;
	}
}

void lookup_symbol(struct lookup *lookup, u64 start, u64 size, enum symbol_rank rank,
		   const char *name)
{
	if (size && lookup_offer(lookup, start, size))
		lookup_accept(lookup, start, start + size, true, rank, name);
}

/* A sizeless symbol holds the addresses after it until any other symbol starts or ends. */
void lookup_finish(struct lookup *lookup)
{
	struct query *queries = lookup->queries.at;
	u64 ceiling = UINT64_MAX;

	for (u32 i = 0; i < lookup->queries.len; i++) {
		struct query *query = &queries[i];

		if (!query->sized && query->start < query->floor)
			query->end = query->name = 0;
		if (i && !query->end && !query->floor && !query[-1].sized &&
		    query->address < query[-1].end)
			take_answer(query, query - 1);
	}
	for (u32 i = lookup->queries.len; i--;) {
		if (queries[i].ceiling)
			ceiling = queries[i].ceiling;
		if (!queries[i].sized)
			queries[i].end = MIN(queries[i].end, ceiling);
	}
}

void lookup_free(struct lookup *lookup)
{
	vec_free(&lookup->queries);
	vec_free(&lookup->names);
	strings_free(&lookup->modules);
	*lookup = (struct lookup){ 0 };
}
