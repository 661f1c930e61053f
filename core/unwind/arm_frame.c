/*
 * Compilers for ARM disagree on where the frame pointer points, so each function's prologue is
 * read: a push that holds the frame pointer, and then the instruction that sets it.
 */

#include "core/unwind/arm_frame.h"

#define MAX_SCAN 4096   /* instructions */
#define SETUP_WITHIN 12 /* of the push */
#define FP_BIT (1U << 11)
#define LINK_BIT (1U << 14)
#define PC_BIT (1U << 15)

static bool is_push(u32 word)
{
	return word >> 16 == 0xe92d || word == 0xe52db004 || word == 0xe52de004;
}

/* Also the `ldm sp` that ends a frame of -mapcs-frame. */
static bool is_pop(u32 word)
{
	return (word & 0xffdf0000) == 0xe89d0000 || word >> 16 == 0xe49d;
}

/* The registers of a push or a pop, which for one register is a str or an ldr. */
static u32 list_of(u32 word)
{
	return word & 1U << 27 ? word & 0xffff : 1U << (word >> 12 & 0xf);
}

static i32 bytes_of(u32 list)
{
	i32 bytes = 0;

	for (; list; list &= list - 1)
		bytes += 4;
	return bytes;
}

/* Whether the code from here leaves, or makes a frame, without taking one down. */
static bool is_outside_frame(struct code *code, isa_word address)
{
	u32 word = code_word(code, address - 4);
	bool has_jumped = false;

	if (is_pop(word) && !(list_of(word) & PC_BIT))
		return true;
	for (u32 left = MAX_SCAN; left-- && !is_pop(word = code_word(code, address));
	     address += 4) {
		if (word == 0xe12fff1e) /* bx lr */
			return true;
		if (is_push(word))
			return !has_jumped;
		has_jumped |= word >> 25 == 0xea >> 1; /* b, bl */
	}
	return false;
}

bool arm_frame_rule(struct code *code, isa_word address, bool is_caller, struct rule *rule)
{
	struct value lowest = value_of(SLOT_FP); /* will point to the lowest pushed register */
	isa_word at = address;
	u32 word, list;

	rule_frameless(rule, code->isa);
	if (code->thumb)
		return false;
	if (!is_caller && is_outside_frame(code, address))
		return true;
	do {
		at -= 4;
		word = code_word(code, at);
	} while (!is_push(word) && address - at < 4 * MAX_SCAN);
	list = list_of(word);
	if (!is_push(word) || !(list & FP_BIT))
		return false;
	for (u32 left = SETUP_WITHIN; left-- && (at += 4) < address;) {
		word = code_word(code, at);
		if (word >> 16 == 0xed2d) /* vpush */
			lowest.offset += 4 * (i32)(word & 0xff);
		if (word >> 8 == 0xe28db0) /* add fp, sp, #N */
			lowest.offset -= (i32)(word & 0xff);
		else if (word >> 8 == 0xe24cb0) /* sub fp, ip, #N, which points to the highest */
			lowest.offset = 4 - bytes_of(list);
		else if (word != 0xe1a0b00d) /* mov fp, sp */
			continue;
		rule->caller[SLOT_SP] = value_plus(lowest, bytes_of(list));
		rule->caller[SLOT_FP] = value_at(lowest, bytes_of(list & (FP_BIT - 1)));
		if (list & LINK_BIT)
			rule->caller[SLOT_PC] = value_at(lowest, bytes_of(list & (LINK_BIT - 1)));
		return true;
	}
	return false;
}
