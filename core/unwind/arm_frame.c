/*
 * Compilers for ARM disagree on where the frame pointer points, so each function's prologue is
 * read: a push that holds the frame pointer, and then the instruction that sets it.
 */

#include "core/unwind/arm_frame.h"

#define MAX_SCAN_BYTES 8192
#define SETUP_WITHIN 4 /* instructions after the push */
#define LINK_BIT (1U << 14)
#define PC_BIT (1U << 15)

enum mark { NOTHING, PUSH, POP, RETURN };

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
	if ((word & 0x0fdf0000) == 0x089d0000)
		return POP;
	return (word & 0x0fffffff) == 0x012fff1e ? RETURN : NOTHING;
}

static enum mark scan(struct code *code, u64 *address, int step, u32 *list)
{
	enum mark mark = NOTHING;

	for (u32 left = MAX_SCAN_BYTES / 4; left && !(mark = mark_at(code, *address, list)); left--)
		*address += (u64)step;
	return mark;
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

bool arm_frame_rule(struct code *code, u64 address, bool is_caller, struct rule *rule)
{
	u32 slot = code->thumb ? SLOT_AUX : SLOT_FP, frame_bit = code->thumb ? 1U << 7 : 1U << 11,
	    list;
	int step = (int)code_alignment(code);
	u64 before = address - (u64)step, after = address;
	enum mark behind = scan(code, &before, -step, &list), ahead;
	struct value frame = value_of(slot);

	rule_frameless(rule, code->isa);
	if (!is_caller) {
		u32 popped;

		/* With no push or pop between it and a plain return, the frame is not there. */
		ahead = scan(code, &after, step, &popped);
		if (ahead == PUSH ? after == address : ahead == RETURN && behind != PUSH)
			return true;
		if (ahead != POP && behind != PUSH)
			return false;
	}
	while (behind && behind != PUSH) {
		before -= (u64)step;
		behind = scan(code, &before, -step, &list);
	}
	if (!behind || !(list & frame_bit))
		return false;
	/* In Thumb code gcc makes room for the locals first, which this does not follow. */
	for (u32 left = code->thumb ? 1 : SETUP_WITHIN;
	     left-- && (before += (u64)step) < address;) {
		i32 pushed = bytes_of(list),
		    offset = setup_offset(code, code_word(code, before), pushed);

		if (offset < 0)
			continue;
		rule->caller[SLOT_SP] = value_plus(frame, pushed - offset);
		rule->caller[slot] = value_at(frame, bytes_of(list & (frame_bit - 1)) - offset);
		if (list & LINK_BIT)
			rule->caller[SLOT_PC] =
				value_at(frame, bytes_of(list & (LINK_BIT - 1)) - offset);
		return true;
	}
	return false;
}
