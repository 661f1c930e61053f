/*
 * Compilers for ARM disagree on where the frame pointer points, so each function's prologue is
 * read: a push that holds the frame pointer, and then the instruction that sets it.
 */

#include "core/unwind/arm_frame.h"

#define MAX_SCAN 4096   /* instructions */
#define SETUP_WITHIN 12 /* instructions after the push */
#define LINK_BIT (1U << 14)
#define PC_BIT (1U << 15)

enum mark { NOTHING, PUSH, POP, RETURN, JUMP };

/* Also gives the registers of a push or a pop. */
static enum mark mark_at(struct code *code, u64 address, u32 *list)
{
	u32 word = code_word(code, address);

	if (code->thumb) {
		if ((word & 0xf600) == 0xb400) {
			*list = (word & 0xff) |
				(word & 0x100 ? word & 0x800 ? PC_BIT : LINK_BIT : 0);
			return word & 0x800 ? POP : PUSH;
		}
		if ((word & 0xffff) == 0x4770)
			return RETURN;
		if ((word & 0xf800) == 0xe000 || (word & 0x9000f800) == 0x9000f000)
			return JUMP;
		word = word << 16 | word >> 16;
	}
	*list = word & 0xffff;
	if ((word & 0xffff0fff) == 0xe52d0004 || (word & 0xffff0fff) == 0xe49d0004) {
		*list = 1U << (*list >> 12);
		return word & 1U << 20 ? POP : PUSH;
	}
	if (word >> 16 == 0xe92d)
		return PUSH;
	/* pop, and the ldm sp that ends a frame of -mapcs-frame */
	if ((word & 0xffdf0000) == 0xe89d0000)
		return POP;
	if (!code->thumb && word >> 25 == 0xea >> 1) /* b, bl */
		return JUMP;
	return word == 0xe12fff1e ? RETURN : NOTHING;
}

/* Moves to the nearest mark up to `last`, and returns it. Notes the marks that it passes. */
static enum mark scan(struct code *code, u64 *address, int step, enum mark last, u32 *list,
		      u32 *passed)
{
	for (u32 left = MAX_SCAN; left--; *address += (u64)step) {
		enum mark mark = mark_at(code, *address, list);

		if (mark && mark <= last)
			return mark;
		*passed |= 1U << mark;
	}
	return NOTHING;
}

static i32 bytes_of(u32 list)
{
	i32 bytes = 0;

	for (; list; list &= list - 1)
		bytes += 4;
	return bytes;
}

/* How far above the pushed registers an instruction points the frame pointer, or -1. */
static i32 setup_offset(const struct code *code, u32 word, i32 pushed)
{
	if (code->thumb)
		return (word & 0xff00) == 0xaf00   ? 4 * (i32)(word & 0xff)
		       : (word & 0xffff) == 0x466f ? 0
						   : -1;
	if (word >> 8 == 0xe28db0) /* add fp, sp, #N */
		return (i32)(word & 0xff);
	if (word >> 8 == 0xe24cb0) /* sub fp, ip, #N */
		return pushed - 4;
	return word == 0xe1a0b00d ? 0 : -1; /* mov fp, sp */
}

/* Whether the code from here leaves, or makes a frame, without taking one down. */
static bool is_outside_frame(struct code *code, u64 address, int step)
{
	u64 before = address - (u64)step;
	u32 list, passed = 0;
	enum mark ahead = scan(code, &address, step, RETURN, &list, &passed);

	if (mark_at(code, before, &list) == POP && !(list & PC_BIT))
		return true;
	return ahead == RETURN || (ahead == PUSH && !(passed & 1U << JUMP));
}

bool arm_frame_rule(struct code *code, u64 address, bool is_caller, struct rule *rule)
{
	u32 slot = code->thumb ? SLOT_AUX : SLOT_FP, frame_bit = code->thumb ? 1U << 7 : 1U << 11;
	int step = (int)code_alignment(code);
	struct value frame = value_of(slot);
	u64 at = address - (u64)step;
	u32 list, passed = 0;
	i32 vectors = 0;

	rule_frameless(rule, code->isa);
	if (!is_caller && is_outside_frame(code, address, step))
		return true;
	if (!scan(code, &at, -step, PUSH, &list, &passed) || !(list & frame_bit))
		return false;
	/* In Thumb code gcc makes room for the locals first, which this does not follow. */
	for (u32 left = code->thumb ? 1 : SETUP_WITHIN; left-- && (at += (u64)step) < address;) {
		u32 word = code_word(code, at);
		i32 pushed = bytes_of(list), offset = setup_offset(code, word, pushed + vectors);

		if (word >> 16 == 0xed2d) /* vpush */
			vectors += 4 * (i32)(word & 0xff);
		if (offset < 0)
			continue;
		frame = value_plus(frame, vectors - offset); /* now the lowest pushed register */
		rule->caller[SLOT_SP] = value_plus(frame, pushed);
		rule->caller[slot] = value_at(frame, bytes_of(list & (frame_bit - 1)));
		if (list & LINK_BIT)
			rule->caller[SLOT_PC] = value_at(frame, bytes_of(list & (LINK_BIT - 1)));
		return true;
	}
	return false;
}
