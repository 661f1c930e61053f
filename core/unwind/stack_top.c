//build: UNWIND_FIBRES
/*
 * Libraries start a fibre in many ways, and what lies in its first return address can be anything.
 * What they share is that no frames lie beyond, while a walk that has strayed has some above it.
 */

#include "core/unwind/walk_private.h"

#define CLEAR_BYTES 4096 /* few frames are larger, and few fibres' stacks are this full */

bool walk_is_at_stack_top(struct walk *walk, isa_word address)
{
	isa_word word;

	if (address - walk->stack_start > walk->sample->stack_bytes || !walk->sample->stack_bytes)
		return false;
	for (u32 at = 0; at < CLEAR_BYTES; at += walk->isa->word_bytes) {
		if (!walk_peek(walk, address + at, &word))
			return !walk->sample->stack_is_partial;
		if (word && walk_is_return_address(walk, word))
			return false;
	}
	return true;
}
