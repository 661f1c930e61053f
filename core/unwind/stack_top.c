//build: UNWIND_FIBRES
/*
 * Libraries start a fibre in many ways, and what lies in its first return address can be anything.
 * What they share is that no frames lie beyond, while a walk that has strayed has some above it.
 */

#include "core/unwind/walk_private.h"

#define CLEAR_BYTES 4096 /* few frames are larger, and few fibres' stacks are this full */

bool walk_is_at_stack_top(struct walk *walk, isa_word address)
{
	const struct sample *sample = walk->sample;
	isa_word below = address - walk->stack_start, word;

	if (below > sample->stack_bytes || !sample->stack_bytes ||
	    (sample->stack_is_partial && sample->stack_bytes - below < CLEAR_BYTES))
		return false;
	for (u32 at = 0; at < CLEAR_BYTES && walk_peek(walk, address + at, &word);
	     at += walk->isa->word_bytes)
		if (word && walk_is_return_address(walk, word))
			return false;
	return true;
}
