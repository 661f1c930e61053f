#include "core/task/mappings.h"

#include "core/sys/memory.h"

/*
 * Sorted, with the free room kept as a gap where the last change was. Loaders map in rising or in
 * falling order, so a change moves few entries however many there are.
 */
struct mappings {
	u32 holders;
	u32 count, room;
	u32 gap;      /* how many entries lie before it */
	u32 last_hit; /* an index */
	struct mapping slots[];
};

static struct mapping *entry(struct mappings *set, u32 index)
{
	return &set->slots[index < set->gap ? index : index + set->room - set->count];
}

static size_t bytes_for(u32 room)
{
	return sizeof(struct mappings) + room * sizeof(struct mapping);
}

static u32 first_ending_after(struct mappings *set, u64 address)
{
	u32 low = 0, high = set->count;

	while (low < high) {
		u32 middle = (low + high) / 2;

		if (entry(set, middle)->end > address)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

const struct mapping *mappings_find(struct mappings *set, u64 address)
{
	const struct mapping *found;
	u32 index;

	if (!set)
		return NULL;
	found = entry(set, set->last_hit);
	if (address >= found->start && address < found->end)
		return found;
	index = first_ending_after(set, address);
	if (index == set->count || address < entry(set, index)->start)
		return NULL;
	set->last_hit = index;
	return entry(set, index);
}

struct mappings *mappings_share(struct mappings *set)
{
	if (set)
		set->holders++;
	return set;
}

void mappings_release(struct mappings *set, size_t *bytes)
{
	if (!set || --set->holders)
		return;
	for (u32 i = 0; i < set->count; i++)
		image_release(entry(set, i)->image);
	*bytes -= bytes_for(set->room);
	sys_free(set);
}

static void put_in_gap(struct mappings *set, const struct mapping *mapping)
{
	image_hold(mapping->image);
	set->slots[set->gap++] = *mapping;
	set->count++;
}

/* A set of one's own with room for two more, or NULL. */
static struct mappings *make_writable(struct mappings *set, size_t *bytes)
{
	u32 count = set ? set->count : 0, room = count + count / 2 + 6;
	struct mappings *copy;

	if (set && set->holders == 1 && count + 2 <= set->room)
		return set;
	copy = sys_alloc(bytes_for(room));
	if (copy) {
		*bytes += bytes_for(room);
		copy->holders = 1;
		copy->room = room;
		for (u32 i = 0; i < count; i++)
			put_in_gap(copy, entry(set, i));
	}
	mappings_release(set, bytes);
	return copy;
}

void mappings_add(struct mappings **holder, const struct mapping *mapping, size_t *bytes)
{
	struct mappings *set = *holder = make_writable(*holder, bytes);
	u32 index, spare;

	if (!set)
		return;
	index = first_ending_after(set, mapping->start);
	spare = set->room - set->count;
	for (; set->gap > index; set->gap--)
		set->slots[set->gap - 1 + spare] = set->slots[set->gap - 1];
	for (; set->gap < index; set->gap++)
		set->slots[set->gap] = set->slots[set->gap + spare];

	while (set->gap < set->count && entry(set, set->gap)->start < mapping->end) {
		struct mapping *old = entry(set, set->gap);

		if (old->start < mapping->start) {
			put_in_gap(set, old);
			set->slots[set->gap - 1].end = mapping->start;
		}
		old->start = mapping->end;
		if (old->end <= mapping->end) {
			image_release(old->image);
			set->count--;
		}
	}
	set->last_hit = set->gap;
	put_in_gap(set, mapping);
}

const struct mapping *mappings_at(struct mappings *set, u32 index)
{
	return set && index < set->count ? entry(set, index) : NULL;
}
