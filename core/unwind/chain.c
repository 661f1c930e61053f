/* Follows the return addresses that the kernel found by frame pointers. */

#include "core/unwind/walk_private.h"

#define KERNEL_CHAIN_LIMIT 127 /* the default of kernel.perf_event_max_stack */

/* The chain passes over the caller of a function that keeps no frame record. */
static bool leads_to_caller(const struct walk *walk, const struct site *site)
{
	if (site->kind == RULE_SIGNAL)
		return false;
	if (!walk->known || !isa_has_frame_chain(walk->isa))
		return true;
	if (site->flags & (SITE_KEEPS_RECORD | SITE_OWN_STACK))
		return true;
	return site->kind == RULE_NONE && !(site->flags & SITE_UNREAD);
}

u32 walk_follow_chain(struct walk *walk, const struct site *site)
{
	bool knows_code = walk->known && walk->walker->finder.use_tables;

	for (u32 added = 0; site->kind != RULE_OUTERMOST; added++) {
		u32 flags = site->flags;

		walk->trouble = CUT_NO_RULE;
		if (walk->chain == walk->chain_end &&
		    walk->sample->chain_length > KERNEL_CHAIN_LIMIT)
			return flags & SITE_MAY_BE_ROOT ? STACK_IS_WHOLE : CUT_DEPTH;
		if (walk->chain == walk->chain_end || !*walk->chain ||
		    !leads_to_caller(walk, site)) {
			/* Where the code cannot be read, nothing shows that the chain is short. */
			if (flags & SITE_UNREAD && added && !knows_code)
				return STACK_IS_WHOLE;
			site = NULL;
		} else {
			site = walk_add_frame(walk, *walk->chain++, true);
		}
		if (!site)
			return flags & (SITE_MAY_BE_ROOT | SITE_OWN_STACK) &&
					       walk->trouble <= CUT_BAD_CALLER
				       ? STACK_IS_WHOLE
				       : walk->trouble;
		/* A misread frame gives stack addresses, and old stacks can be executable. */
		if (site->flags & ~flags & SITE_UNREAD && !isa_has_frame_chain(walk->isa)) {
			walk->frames->count--;
			return CUT_BAD_CALLER;
		}
	}
	return STACK_IS_WHOLE;
}

/* Retraces the kernel's steps through the copy, up to the record that the walk has come to. */
static bool catch_up(struct walk *walk)
{
	const struct sample *sample = walk->sample;
	isa_word record = walk->first_frame_pointer, word_bytes = walk->isa->word_bytes;
	bool is_64 = isa_is_64(walk->isa);

	if (!(walk->known & 1U << SLOT_FP))
		return false;
	for (; record != walk->registers[SLOT_FP]; walk->chain++) {
		isa_word at = record - walk->stack_start;

		if (walk->chain == walk->chain_end || at >= sample->stack_bytes ||
		    sample->stack_bytes - at < 2 * word_bytes)
			return false;
		/* The chain has no signatures. */
		if ((u32)word_from(sample->stack + at + word_bytes, is_64) != (u32)*walk->chain)
			return false;
		record = word_from(sample->stack + at, is_64);
	}
	return true;
}

u32 walk_change_to_chain(struct walk *walk, const struct site *site, u32 ending)
{
	const struct site_finder *finder = &walk->walker->finder;
	u32 further;

	if (!isa_has_frame_chain(walk->isa) || !walk->chain || !finder->use_frame_pointer ||
	    !leads_to_caller(walk, site) || !catch_up(walk))
		return ending;
	walk->has_changed_to_chain = true;
	further = walk_follow_chain(walk, site);
	if (!finder->use_tables || ending != CUT_STACK_COPY)
		return further;
	/* A longer copy would have got past what has stopped the chain, and needs no sysctl. */
	if (further == CUT_DEPTH && walk->sample->stack_bytes < NEARLY_MOST_COPY)
		return ending;
	return further <= CUT_BAD_CALLER ? ending : further;
}
