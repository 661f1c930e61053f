//build: FEATURE_LINES
/*
 * libdw 0.188 follows DWARF 5's references to a supplementary file within the referring file, and
 * lands on some other entry. So nothing here calls a function of it that follows references itself.
 */
#include "core/image/debug_entries.h"

#include <dwarf.h>

#define MAX_RANGES_PER_ENTRY (1U << 22)
#define MAX_REFERENCES 16

/* Steps through the ranges of an entry's code. */
struct range_walk {
	const struct split_unit *split;
	Dwarf_Die *entry;
	Dwarf_Addr base, start, end;
	ptrdiff_t next; /* negative once something could not be read */
	u32 steps;
};

struct chain_search {
	const struct debug_unit *unit;
	u64 address;
	Dwarf_Die *chain;
	u32 count;
};

enum outcome { ELSEWHERE, FOUND, UNREADABLE };

static bool next_range(struct range_walk *walk)
{
	if (walk->steps++ == MAX_RANGES_PER_ENTRY)
		walk->next = -1;
	else if (ENABLED(FEATURE_SPLIT_DWARF) && walk->split)
		walk->next = split_unit_ranges(walk->split, walk->entry, walk->next, &walk->base,
					       &walk->start, &walk->end);
	else
		walk->next = dwarf_ranges(walk->entry, walk->next, &walk->base, &walk->start,
					  &walk->end);
	return walk->next > 0;
}

void code_ranges_add(range_list *ranges, const struct split_unit *split, Dwarf_Die *entry)
{
	struct range_walk walk = { split, entry };

	while (next_range(&walk)) {
		struct code_range *range;

		if (walk.start <= 1 || walk.start >= walk.end) /* code that the linker dropped */
			continue;
		range = vec_push(ranges);
		if (!range)
			debug_run_out();
		*range = (struct code_range){ walk.start, walk.end, *entry };
	}
}

static int by_start(const void *a, const void *b)
{
	u64 left = ((const struct code_range *)a)->start;
	u64 right = ((const struct code_range *)b)->start;

	return (left > right) - (left < right);
}

void code_ranges_sort(range_list *ranges)
{
	vec_sort(ranges, by_start);
}

Dwarf_Die *code_ranges_find(const range_list *ranges, u64 address)
{
	u32 low = 0, high = ranges->len;

	while (low < high) {
		u32 middle = low + (high - low) / 2;

		if (ranges->at[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && address < ranges->at[low - 1].end ? &ranges->at[low - 1].entry : NULL;
}

static void add_functions(struct debug_unit *unit, Dwarf_Die *parent, u32 depth)
{
	Dwarf_Die entry;
	int rc = depth < MAX_SCOPE_DEPTH ? dwarf_child(parent, &entry) : -1;

	for (; !rc; rc = dwarf_siblingof(&entry, &entry)) {
		if (dwarf_tag(&entry) == DW_TAG_subprogram)
			code_ranges_add(&unit->functions, unit->split, &entry);
		add_functions(unit, &entry, depth + 1);
	}
	unit->is_partial |= rc < 0;
}

void debug_unit_index(struct debug_unit *unit, Dwarf_Die *entry)
{
	add_functions(unit, entry, 0);
	code_ranges_sort(&unit->functions);
}

static Dwarf_Die *follow(Dwarf_Attribute *reference, Dwarf_Die *to)
{
	Dwarf_Attribute number = *reference;
	Dwarf_Word offset;

	if (reference->form != DW_FORM_ref_sup4 && reference->form != DW_FORM_ref_sup8)
		return dwarf_formref_die(reference, to);
	number.form = reference->form == DW_FORM_ref_sup4 ? DW_FORM_data4 : DW_FORM_data8;
	if (dwarf_formudata(&number, &offset))
		return NULL;
	return dwarf_offdie(dwarf_getalt(dwarf_cu_getdwarf(reference->cu)), offset, to);
}

/* A linkage name is better than a plain one, wherever among the function's entries it stands. */
const char *debug_function_name(Dwarf_Die *function)
{
	const char *plain = NULL;
	Dwarf_Attribute found;
	Dwarf_Die entry = *function;

	for (u32 step = 0; step < MAX_REFERENCES; step++) {
		if (dwarf_attr(&entry, DW_AT_linkage_name, &found) ||
		    dwarf_attr(&entry, DW_AT_MIPS_linkage_name, &found))
			return dwarf_formstring(&found);
		if (!plain)
			plain = debug_text(&entry, DW_AT_name);
		if (!dwarf_attr(&entry, DW_AT_abstract_origin, &found) &&
		    !dwarf_attr(&entry, DW_AT_specification, &found))
			return plain;
		if (!follow(&found, &entry) || dwarf_tag(&entry) != DW_TAG_subprogram)
			break;
	}
	return NULL;
}

static enum outcome search_scope(struct chain_search *search, Dwarf_Die *scope, u32 depth);

static enum outcome search_children(struct chain_search *search, Dwarf_Die *parent, u32 depth)
{
	enum outcome outcome = ELSEWHERE;
	Dwarf_Die scope;
	int rc = depth < MAX_SCOPE_DEPTH ? dwarf_child(parent, &scope) : -1;

	while (!rc && (outcome = search_scope(search, &scope, depth)) == ELSEWHERE)
		rc = dwarf_siblingof(&scope, &scope);
	return rc < 0 ? UNREADABLE : outcome;
}

/* A scope that gives no ranges, as gcc's sometimes do, may still have children that hold code. */
static enum outcome search_scope(struct chain_search *search, Dwarf_Die *scope, u32 depth)
{
	struct range_walk walk = { search->unit->split, scope };
	int tag = dwarf_tag(scope);
	bool has_ranges = false, holds = false;
	u32 outer = search->count;
	enum outcome inside;

	if (tag == DW_TAG_invalid)
		return UNREADABLE;
	while (!holds && next_range(&walk)) {
		has_ranges = true;
		holds = search->address >= walk.start && search->address < walk.end;
	}
	if (walk.next < 0)
		return UNREADABLE;
	if (!holds &&
	    (has_ranges || (tag != DW_TAG_inlined_subroutine && tag != DW_TAG_lexical_block)))
		return ELSEWHERE;
	if (tag == DW_TAG_inlined_subroutine)
		search->chain[search->count++] = *scope;
	inside = search_children(search, scope, depth + 1);
	if (inside != ELSEWHERE)
		return inside;
	if (holds)
		return FOUND;
	search->count = outer;
	return ELSEWHERE;
}

u32 debug_unit_chain(const struct debug_unit *unit, u64 address, Dwarf_Die chain[MAX_SCOPE_DEPTH])
{
	const Dwarf_Die *function = code_ranges_find(&unit->functions, address);
	struct chain_search search = { unit, address, chain, 1 };

	if (!function)
		return unit->is_partial ? NONE : 0;
	chain[0] = *function;
	if (search_children(&search, &chain[0], 1) == UNREADABLE)
		return NONE;
	for (u32 i = 1; i < search.count; i++) {
		const char *name = debug_function_name(&chain[i]);

		if (!name || !name[0])
			return NONE;
	}
	return search.count;
}
