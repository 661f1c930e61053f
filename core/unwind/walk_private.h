#pragma once

/* What the files behind walk.h share. */

#include "core/unwind/walk.h"

struct walk {
	struct walker *walker;
	const struct isa *isa;
	struct process *process;
	const struct sample *sample;
	struct frame_list *frames;

	const struct mapping *mapping; /* of the last address that was looked up */
	u64 image_key;
	const struct image *last_image; /* of the last frame */
	u32 misses;
	u32 trouble;     /* why the last step failed */
	u32 last_flags;  /* of the last frame's site */
	isa_word wanted; /* the offset in the stack that it could not read, or 0 */

	const u64 *chain, *chain_end; /* what is left of the kernel's */
	isa_word stack_start, first_frame_pointer;
	bool left_signal_stack, has_changed_to_chain;
	isa_word *registers, *spare;  /* each in `banks` */
	u32 known;                    /* a bit for each register */
	isa_word banks[2][SLOTS + 1]; /* and BASE_CALLER_SP */
};

static inline __attribute__((always_inline)) isa_word word_from(const u8 *from, bool is_64)
{
	isa_word word;
	u32 half;

	if (is_64) {
		__builtin_memcpy(&word, from, sizeof(word));
		return word;
	}
	__builtin_memcpy(&half, from, sizeof(half));
	return half;
}

/* Reads a word of the copied stack. */
static inline bool walk_peek(const struct walk *walk, isa_word address, isa_word *word)
{
	const struct sample *sample = walk->sample;
	isa_word at = address - walk->stack_start;

	if (at >= sample->stack_bytes || sample->stack_bytes - at < walk->isa->word_bytes)
		return false;
	*word = word_from(sample->stack + at, isa_is_64(walk->isa));
	return true;
}

/*
 * frames.c. The first appends the frame at an address, or returns NULL and sets `trouble`, as when
 * that is no place to return to. The site is valid until the next call of either.
 */
const struct site *walk_add_frame(struct walk *walk, u64 address, bool is_caller);
/* Steps from a plain site for as long as its callers are plain and known. Returns how many it added. */
u32 walk_pass_plain_frames(struct walk *walk, const struct site **site, u32 depth);
bool walk_is_return_address(struct walk *walk, u64 address);

/* chain.c. Both return how the stack ends. */
u32 walk_follow_chain(struct walk *walk, const struct site *site);
/* Goes on by the chain, if that is sound, from a site whose rule has failed with `ending`. */
u32 walk_change_to_chain(struct walk *walk, const struct site *site, u32 ending);

/*
 * recover.c: infers a register that the site's rule needs and the sample lacks. Returns the site to
 * step by, which it puts in `room`.
 */
const struct site *walk_recover(struct walk *walk, const struct site *site, bool is_caller,
				struct site *room);

/* stack_top.c: whether nothing in the stack from this address up can be a caller's frame. */
bool walk_is_at_stack_top(struct walk *walk, isa_word address);

bool walk_sampled_register(const struct walk *walk, u32 number, isa_word *value); /* perf_event's */

/* dex_frames.c: puts the method in place of the last frame, which is the interpreter's. */
void walk_name_interpreted(struct walk *walk, u32 dwarf_register, u32 depth);
