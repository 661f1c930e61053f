//build: FEATURE_JIT
#include "core/image/generated/pieces.h"

#include "core/base/text.h"

#define MAX_PIECES 16384
#define MAX_NAMES_BYTES (1U << 20)
#define OR " or "

static const char *name_at(const struct pieces *pieces, u64 offset)
{
	return (const char *)pieces->names.at + offset;
}

static const char *name_before_move(const struct pieces *pieces, u64 address)
{
	const struct piece *piece;

	for (u32 i = pieces->fresh.len; i--;)
		if (pieces->fresh.at[i].start == address)
			return name_at(pieces, pieces->fresh.at[i].name);
	piece = pieces_pick(pieces, address, UINT64_MAX, UINT64_MAX).newest;
	return piece && piece->start == address ? name_at(pieces, piece->name) : "";
}

bool pieces_add(struct pieces *pieces, const struct code_entry *entry, u64 earliest_ns,
		u64 latest_ns)
{
	struct piece piece = { .start = entry->start,
			       .end = entry->start + entry->size,
			       .earliest_ns = earliest_ns,
			       .latest_ns = latest_ns,
			       .name = pieces->names.len };
	const char *name;

	if (pieces->sorted.len + pieces->fresh.len >= MAX_PIECES ||
	    pieces->names.len >= MAX_NAMES_BYTES || !vec_reserve(&pieces->fresh, 1) ||
	    !vec_reserve(&pieces->names, MAX_NAME_BYTES))
		return false;
	name = entry->moved_from ? name_before_move(pieces, entry->moved_from) : entry->name;
	buffer_append(&pieces->names, name, strlen(name) + 1);
	pieces->fresh.at[pieces->fresh.len++] = piece;
	return true;
}

static int by_start(const void *a, const void *b)
{
	u64 left = ((const struct piece *)a)->start, right = ((const struct piece *)b)->start;

	return (left > right) - (left < right);
}

bool pieces_settle(struct pieces *pieces)
{
	u32 old = pieces->sorted.len, fresh = pieces->fresh.len;
	struct piece *all;

	if (!fresh)
		return true;
	if (!vec_splice(&pieces->sorted, NONE, 0, fresh))
		return false;
	vec_sort(&pieces->fresh, by_start);
	all = pieces->sorted.at;
	while (fresh) {
		struct piece *last = &all[old + fresh - 1];

		if (old && all[old - 1].start > pieces->fresh.at[fresh - 1].start)
			*last = all[--old];
		else
			*last = pieces->fresh.at[--fresh];
	}
	for (u32 i = old; i < pieces->sorted.len; i++)
		all[i].reach = MAX(all[i].end, i ? all[i - 1].reach : 0);
	vec_free(&pieces->fresh);
	return true;
}

void pieces_free(struct pieces *pieces)
{
	vec_free(&pieces->sorted);
	vec_free(&pieces->fresh);
	vec_free(&pieces->names);
}

size_t pieces_bytes(const struct pieces *pieces)
{
	return vec_bytes(&pieces->sorted) + vec_bytes(&pieces->names);
}

/* How many pieces start at the address or before it. */
static u32 count_up_to(const struct pieces *pieces, u64 address)
{
	u32 low = 0, high = pieces->sorted.len;

	while (low < high) {
		u32 middle = low + (high - low) / 2;

		if (pieces->sorted.at[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Steps down through the pieces that hold an address; *left starts as count_up_to gives it. */
static const struct piece *next_holder(const struct pieces *pieces, u64 address, u32 *left)
{
	while (*left && pieces->sorted.at[*left - 1].reach > address)
		if (pieces->sorted.at[--*left].end > address)
			return &pieces->sorted.at[*left];
	return NULL;
}

struct pick pieces_pick(const struct pieces *pieces, u64 address, u64 from_ns, u64 to_ns)
{
	const struct piece *piece, *before = NULL, *first = NULL;
	const u32 count = count_up_to(pieces, address);
	struct pick pick = { .is_late = true };

	for (u32 left = count; (piece = next_holder(pieces, address, &left));) {
		if (piece->latest_ns <= from_ns && (!before || piece->name > before->name))
			before = piece;
		if (!first || piece->name < first->name)
			first = piece;
		pick.is_late &= piece->latest_ns > from_ns && piece->earliest_ns >= to_ns;
	}
	pick.knows_start = before;
	for (u32 left = count; first && (piece = next_holder(pieces, address, &left));) {
		bool came_meanwhile = piece->latest_ns > from_ns && piece->earliest_ns < to_ns;

		/* Some runtimes list code only when asked. Nothing says which of those lines ran. */
		if (pick.is_late ? piece->latest_ns != first->latest_ns
				 : piece != before && !came_meanwhile)
			continue;
		choices_add(&pick.choices, piece->name);
		if (!pick.newest || piece->name > pick.newest->name)
			pick.newest = piece;
	}
	return pick;
}

void pieces_name(const struct pieces *pieces, const struct choices *choices,
		 char name[MAX_NAME_BYTES])
{
	for (u32 i = 0; i < MIN(choices->count, MAX_CHOICES); i++)
		choices_join(choices, i, name_at(pieces, choices->at[i]), name);
}

void choices_add(struct choices *choices, u64 choice)
{
	for (u32 i = 0; i < MIN(choices->count, MAX_CHOICES); i++) {
		u64 later = MAX(choice, choices->at[i]);

		choices->at[i] = MIN(choice, choices->at[i]);
		choice = later;
	}
	if (choices->count < MAX_CHOICES)
		choices->at[choices->count] = choice;
	choices->count += choices->count <= MAX_CHOICES;
}

static bool is_listed(const char *list, const char *name)
{
	for (const char *rest; list; list = rest ? rest + strlen(OR) : NULL) {
		rest = text_after(list, name);
		if (rest && (!rest[0] || text_after(rest, OR)))
			return true;
		rest = strstr(list, OR);
	}
	return false;
}

void choices_join(const struct choices *choices, u32 index, const char *one,
		  char name[MAX_NAME_BYTES])
{
	if (!index)
		text_copy(name, MAX_NAME_BYTES, one);
	else if (!is_listed(name, one))
		text_append(name, MAX_NAME_BYTES, OR "%s", one);
	if (index == MAX_CHOICES - 1 && choices->count > MAX_CHOICES)
		text_append(name, MAX_NAME_BYTES, OR "...");
}
