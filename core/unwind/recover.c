//build: WAITS
/*
 * /proc gives only the program counter and stack pointer of a sleeping thread. A frame pointer that
 * no callee has saved follows from its function's prologue. A lost link register is harder: the
 * first return address in the stack is that of the caller's caller, whose call names the caller.
 */

#include "core/image/unwind_index.h"
#include "core/unwind/walk_private.h"

#define SEARCHED_BYTES 8192

/* Opens the code at an address in the process, and gives that address as the file was linked. */
static bool open_code(struct walk *walk, isa_word address, bool is_caller, struct elf_file **elf,
		      isa_word *linked)
{
	struct code *code = &walk->walker->finder.code;
	bool is_arm = isa_is_arm(walk->isa), thumb = is_arm && address & 1;
	const struct mapping *mapping = process_mapping(walk->process, address - thumb - is_caller);
	u64 found;

	*elf = mapping ? image_elf(mapping->image, walk->sample->pid) : NULL;
	if (!*elf || (*elf)->machine != walk->isa->elf_machine ||
	    !elf_offset_to_address(*elf, (isa_word)(address - thumb - is_caller + mapping->bias),
				   &found))
		return false;
	*linked = (isa_word)found + is_caller;
	code_open(code, walk->isa, *elf, thumb);
	if (is_arm && !is_caller && !thumb)
		code->thumb = code_looks_like_thumb(code, *linked);
	return true;
}

static void recover_frame_base(struct walk *walk, u32 slot, bool is_caller)
{
	struct site_finder *finder = &walk->walker->finder;
	struct cfi_entry function = { 0 };
	struct elf_file *elf;
	isa_word address;
	i32 offset;

	if (!open_code(walk, walk->registers[SLOT_PC], is_caller, &elf, &address))
		return;
	if (!(ENABLED(UNWIND_TABLE) && elf_find_cfi(elf, address - is_caller, &function)) &&
	    !isa_has_link(walk->isa))
		return;
	if (analyse_frame_base(&finder->analysis, &finder->code, (isa_word)function.start, address,
			       slot, &offset)) {
		walk->registers[slot] = walk->registers[SLOT_SP] + (isa_word)offset;
		walk->known |= 1U << slot;
	}
}

/* Where the call before a return address leads, or 0. It leaves the code in the callee's state. */
static isa_word callee_of(struct code *code, isa_word address)
{
	u32 word = code_word(code, address - 4), sign = bits(word, 10, 1);
	i32 distance;

	if (!code_matches(code, address, PATTERN_CALL))
		return 0;
	if (code->isa->elf_machine == EM_AARCH64)
		return address - 4 + (isa_word)(signed_bits(word, 0, 26) * 4);
	if (!isa_is_arm(code->isa))
		return 0;
	if (!code->thumb) {
		code->thumb = word >> 28 == 0xf;
		return address + 4 + (isa_word)(signed_bits(word, 0, 24) * 4) +
		       (code->thumb ? 2 * bits(word, 24, 1) : 0);
	}
	distance = signed_bits(sign << 24 | (u32)(bits(word, 29, 1) == sign) << 23 |
				       (u32)(bits(word, 27, 1) == sign) << 22 |
				       bits(word, 0, 10) << 12 | bits(word, 16, 11) << 1,
			       0, 25);
	code->thumb = bits(word, 28, 1);
	return (address + (isa_word)distance) & ~(isa_word)(code->thumb ? 0 : 3);
}

enum verdict { CALLER_FOUND, CALLER_UNKNOWN, WORD_IS_STALE };

/* The callee must keep its return address just where this one lies. */
static enum verdict try_word(struct walk *walk, isa_word word, u32 offset)
{
	struct site_finder *finder = &walk->walker->finder;
	isa_word linked, callee, inside;
	struct elf_file *elf;
	i32 link_offset;

	if (!open_code(walk, word, true, &elf, &linked))
		return WORD_IS_STALE;
	word -= finder->code.thumb;
	callee = callee_of(&finder->code, linked);
	inside = callee ? analyse_first_call(&finder->analysis, &finder->code, callee, &link_offset)
			: 0;
	if (!inside)
		return CALLER_UNKNOWN;
	if (link_offset != (i32)offset)
		return WORD_IS_STALE;
	walk->registers[SLOT_LINK] = word - linked + inside + finder->code.thumb;
	walk->known |= 1U << SLOT_LINK;
	return CALLER_FOUND;
}

/* Stands in for the caller with a frame of no name, and makes a rule that leaves both. */
static void pass_over_caller(struct walk *walk, u32 offset, struct rule *rule)
{
	struct profile *profile = walk->walker->profile;
	u32 word = walk->isa->word_bytes;
	struct value sp = value_of(SLOT_SP);

	if (walk->frames->count >= MAX_WALKED_DEPTH)
		return;
	walk->frames->at[walk->frames->count++] =
		profile_frame(profile, profile_plain_image(profile, IMAGE_UNKNOWN, ""), 0);
	rule->caller[SLOT_PC] = value_at(sp, (i32)offset);
	rule->caller[SLOT_SP] = value_plus(sp, (i32)(offset + word));
	if (isa_has_frame_chain(walk->isa)) /* the record is at the foot of its frame */
		rule->caller[SLOT_SP] = rule->caller[SLOT_FP] = value_at(sp, (i32)(offset - word));
}

static void recover_link(struct walk *walk, struct rule *rule)
{
	struct value sp = rule->caller[SLOT_SP];
	isa_word word;

	if (sp.base != SLOT_SP || sp.loaded || sp.offset < 0)
		return;
	for (u32 at = 0; at < SEARCHED_BYTES; at += walk->isa->word_bytes) {
		u32 offset = (u32)sp.offset + at;
		enum verdict verdict;

		if (!walk_peek(walk, walk->registers[SLOT_SP] + offset, &word))
			return;
		if (!word || !walk_is_return_address(walk, word))
			continue;
		verdict = try_word(walk, word, at);
		if (verdict == CALLER_UNKNOWN)
			pass_over_caller(walk, offset, rule);
		if (verdict != WORD_IS_STALE)
			return;
	}
}

static bool lacks(const struct walk *walk, struct value value, u32 slot)
{
	return value.base == slot && !(walk->known >> slot & 1);
}

const struct site *walk_recover(struct walk *walk, const struct site *site, bool is_caller,
				struct site *room)
{
	const struct value *caller = room->rule.caller;

	*room = *site; /* the search may push it out of the cache */
	if (room->kind == RULE_NONE)
		return room;
	for (u32 slot = SLOT_FP; slot <= SLOT_AUX; slot++)
		if (lacks(walk, caller[SLOT_SP], slot) || lacks(walk, caller[SLOT_PC], slot))
			recover_frame_base(walk, slot, is_caller);
	if (!is_caller && isa_has_link(walk->isa) && lacks(walk, caller[SLOT_PC], SLOT_LINK))
		recover_link(walk, &room->rule);
	return room;
}
