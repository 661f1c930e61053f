/* ARM and Thumb. A 32-bit Thumb instruction is held with its first halfword on top. */

#include "core/unwind/machine.h"

enum { IP = 12, SP, LR, PC };

static void wrote(struct machine *machine, u32 number, u32 from)
{
	bool returns = from == LR || from == SP || from == 11;
	bool calls = from == IP || from == PC; /* as in a PLT and its Thumb entry */

	if (number == PC)
		machine_leave(machine,
			      returns ? FLOW_RETURN
			      : calls ? FLOW_TAIL_CALL
				      : FLOW_INDIRECT,
			      PC);
}

static void move(struct machine *machine, u32 to, u32 from)
{
	machine_add(machine, to, from, 0);
	wrote(machine, to, from == 11 ? 0 : from);
}

/* Both states have the same bits for before, up, write back and load. */
static void transfer_block(struct machine *machine, u32 word, u32 list, u32 words)
{
	u32 base = bits(word, 16, 4);
	bool up = bits(word, 23, 1), is_load = bits(word, 20, 1);
	i32 bytes = 4 * (i32)words, offset = (up ? 0 : -bytes) + (bits(word, 24, 1) == up ? 4 : 0);
	enum { ADDRESS = 16 }; /* a register that ARM lacks, as the list may hold the base */

	machine_add(machine, ADDRESS, base, 0);
	if (bits(word, 21, 1))
		machine_add(machine, base, base, up ? bytes : -bytes);
	for (u32 number = 0; number <= PC; number++) {
		if (!bits(list, number, 1))
			continue;
		machine_transfer(machine, is_load, number, ADDRESS, offset);
		/* -mapcs-frame pushes the old stack pointer, from ip, below lr and pc. */
		if (is_load && number == SP && machine->state.registers[SP].base == SLOT_SP &&
		    machine->state.registers[SP].offset < 0)
			machine_add(machine, SP, ADDRESS, offset + 12);
		offset += 4;
		if (is_load)
			wrote(machine, number, base);
	}
}

static void transfer_multiple(struct machine *machine, u32 word)
{
	u32 words = 0;

	for (u32 list = word & 0xffff; list; list &= list - 1)
		words++;
	transfer_block(machine, word, word, words);
}

enum { IS_LOAD = 1, WRITES_BACK = 2, UP = 8, BEFORE = 16 }; /* as in bits 20 to 24 */

/* One word, or two unless `second` is PC. */
static void transfer(struct machine *machine, struct code *code, u32 how, u32 first, u32 second,
		     u32 base, u32 distance)
{
	i32 offset = how & UP ? (i32)distance : -(i32)distance, at = how & BEFORE ? offset : 0;
	bool is_load = how & IS_LOAD;

	machine_transfer(machine, is_load, first, base, at);
	if (second != PC)
		machine_transfer(machine, is_load, second, base, at + 4);
	if (how & WRITES_BACK || !(how & BEFORE))
		machine_add(machine, base, base, offset);
	if (is_load && base == PC) /* a literal, which may be the size of a large frame */
		machine_set(machine, first,
			    code_word(code, (machine->pc & ~(isa_word)3) + (code->thumb ? 4 : 8) +
						    (isa_word)at));
	if (is_load)
		wrote(machine, first, base);
}

static void transfer_vectors(struct machine *machine, u32 word)
{
	if ((word & 0x0e2f0e00) == 0x0c2d0a00) /* vpush and vpop */
		transfer_block(machine, word, 0, word & 0xff);
}

static u32 rotate_right(u32 word, u32 by)
{
	return word >> by | word << (-by & 31);
}

static void arm_arithmetic(struct machine *machine, u32 word)
{
	u32 operation = bits(word, 21, 4), to = bits(word, 12, 4), from = bits(word, 16, 4);
	u32 constant = rotate_right(word & 0xff, 2 * bits(word, 8, 4));
	bool is_constant = bits(word, 25, 1), is_plain = !bits(word, 4, 8);
	i32 sign = operation == 4 ? 1 : operation == 2 ? -1 : 0;

	if ((word & 0x0ff00000) == 0x03000000) /* movw */
		machine_set(machine, to, from << 12 | (word & 0xfff));
	if (operation >> 2 == 2) /* comparisons, and what shares their numbers */
		return;
	if (operation == 13 && !is_constant && is_plain) {
		move(machine, to, word & 0xf);
		if (to == LR && (word & 0xf) == PC) { /* a call, with the jump that follows */
			machine->flow = FLOW_CALL;
			machine->bytes = 8;
		}
		return;
	}
	if (to == PC && from == PC && sign == 1 && !is_constant) { /* into a table of code */
		machine_jump(machine, 8, false);
		return;
	}
	if (operation == 13 && is_constant)
		machine_set(machine, to, constant);
	else if (sign && is_constant)
		machine_add(machine, to, from, (i32)((u32)sign * constant));
	else if (sign && is_plain)
		machine_add_registers(machine, to, from, word & 0xf, sign);
	else
		machine_forget(machine, to);
	wrote(machine, to, 0);
}

static void arm(struct machine *machine, struct code *code, u32 word)
{
	u32 how = bits(word, 20, 5), first = bits(word, 12, 4), base = bits(word, 16, 4);
	u32 group = bits(word, 25, 3);

	machine->conditional = word >> 28 < 0xe;
	if (word >> 28 == 0xf) {
		if (group == 5)
			machine->flow = FLOW_CALL;
	} else if ((word & 0x0fffffd0) == 0x012fff10) { /* bx, blx */
		move(machine, PC, word & 0xf);
		if (word & 0x20)
			machine->flow = FLOW_CALL;
	} else if ((word & 0x0e000090) == 0x00000090) { /* multiplies, halfwords and pairs */
		if ((word & 0x005010d0) == 0x004000d0)
			transfer(machine, code, how | !(word & 0x20), first, first + 1, base,
				 bits(word, 8, 4) << 4 | (word & 0xf));
	} else if (group < 2) {
		arm_arithmetic(machine, word);
	} else if (group == 2) {
		transfer(machine, code, how, first, PC, base, word & 0xfff);
	} else if ((word & 0x0ff000f0) == 0x07f000f0) { /* udf */
		machine->flow = FLOW_STOP;
	} else if ((word & 0x0e100010) == 0x06100000) { /* ldr with an index */
		machine_forget(machine, first);
		wrote(machine, first, 0);
	} else if (group == 4) {
		transfer_multiple(machine, word);
	} else if (group == 5 && how & 0x10) {
		machine->flow = FLOW_CALL;
	} else if (group == 5) {
		machine_jump(machine, 8 + 4 * signed_bits(word, 0, 24), false);
	} else {
		transfer_vectors(machine, word);
	}
}

static void thumb_branch(struct machine *machine, u32 word)
{
	i32 sign = signed_bits(word, 26, 1);
	u32 j1 = bits(word, 13, 1), j2 = bits(word, 11, 1), low = bits(word, 0, 11);

	if (bits(word, 14, 1))
		machine->flow = FLOW_CALL;
	else if (bits(word, 12, 1))
		machine_jump(machine,
			     4 + 2 * (i32)(((u32)sign << 21 ^ (!j1 << 22 | !j2 << 21)) |
					   bits(word, 16, 10) << 11 | low),
			     false);
	else if (bits(word, 23, 3) != 7)
		machine_jump(machine,
			     4 + 2 * (i32)((u32)sign << 19 | j2 << 18 | j1 << 17 |
					   bits(word, 16, 6) << 11 | low),
			     true);
	else if (bits(word, 20, 7) == 0x7f) /* udf */
		machine->flow = FLOW_STOP;
}

static void thumb_arithmetic(struct machine *machine, u32 word)
{
	u32 operation = bits(word, 21, 4), to = bits(word, 8, 4), from = bits(word, 16, 4);
	u32 constant = bits(word, 26, 1) << 11 | bits(word, 12, 3) << 8 | (word & 0xff);
	i32 sign = operation == 8 ? 1 : operation == 13 ? -1 : 0;
	bool is_move = operation == 2 && from == PC, is_known = constant < 0x100;

	if (to == PC) /* a comparison */
		return;
	if (!bits(word, 28, 1)) { /* with a register, which must not be shifted */
		if (!(word & 0x70f0) && (sign || is_move)) {
			if (is_move)
				move(machine, to, word & 0xf);
			else
				machine_add_registers(machine, to, from, word & 0xf, sign);
			return;
		}
		is_known = false;
	} else if (bits(word, 25, 1)) { /* addw, subw, movw */
		sign = operation == 0 ? 1 : operation == 5 ? -1 : 0;
		is_move = operation == 2;
		is_known = true;
		constant |= is_move ? from << 12 : 0;
	} else if (constant >= 0x400) {
		constant = rotate_right((constant & 0x7f) | 0x80, constant >> 7);
		is_known = true;
	}
	if (is_known && is_move)
		machine_set(machine, to, constant);
	else if (is_known && sign)
		machine_add(machine, to, from, sign * (i32)(constant & INT32_MAX));
	else
		machine_forget(machine, to);
}

static void thumb_wide(struct machine *machine, struct code *code, u32 word)
{
	u32 how = bits(word, 20, 5), first = bits(word, 12, 4), base = bits(word, 16, 4);

	if ((word & 0xfe400000) == 0xe8000000) {
		transfer_multiple(machine, word);
	} else if ((word & 0xfff0ffe0) == 0xe8d0f000) { /* tbb, tbh */
		machine_forget(machine, PC);
		wrote(machine, PC, 0);
	} else if (word >> 25 == 0xe8 >> 1) {
		if (how & (BEFORE | WRITES_BACK))
			transfer(machine, code, how, first, bits(word, 8, 4), base,
				 4 * (word & 0xff));
	} else if (word >> 25 == 0xea >> 1 || (word & 0xf8008000) == 0xf0000000) {
		thumb_arithmetic(machine, word);
	} else if (word >> 27 == 0xf0 >> 3) {
		thumb_branch(machine, word);
	} else if ((word & 0xff600000) != 0xf8400000) {
		transfer_vectors(machine, word);
	} else if (how & UP || base == PC) { /* ldr and str, from here on */
		transfer(machine, code, (how & (UP | IS_LOAD)) | BEFORE, first, PC, base,
			 word & 0xfff);
	} else if (bits(word, 11, 1)) {
		transfer(machine, code,
			 (how & IS_LOAD) | bits(word, 9, 2) << 3 | bits(word, 8, 1) << 1, first, PC,
			 base, word & 0xff);
	} else if (how & IS_LOAD) {
		machine_forget(machine, first);
		wrote(machine, first, 0);
	}
}

/* Instructions from 0xb000 to 0xbfff. */
static void thumb_miscellaneous(struct machine *machine, u32 half)
{
	u32 kind = bits(half, 8, 4), list = half & 0xff;

	if (!kind)
		machine_add(machine, SP, SP, (i32)bits(half, 0, 7) * (half & 0x80 ? -4 : 4));
	else if ((kind & 5) == 1) /* cbz, cbnz */
		machine_jump(machine, (i32)(4 + (bits(half, 9, 1) << 6 | bits(half, 3, 5) << 1)),
			     true);
	else if (kind >> 1 == 2)
		transfer_multiple(machine, 0xe92d0000 | (kind & 1) << LR | list);
	else if (kind >> 1 == 6)
		transfer_multiple(machine, 0xe8bd0000 | (kind & 1) << PC | list);
	else if (kind == 0xf) /* it: the lowest set bit of the mask ends the block */
		for (u32 mask = half & 0xf; mask & 0xf; mask <<= 1)
			machine->conditional_left++;
}

static void thumb_narrow(struct machine *machine, struct code *code, u32 half)
{
	u32 low = half & 7, middle = bits(half, 3, 3), high = bits(half, 8, 3), byte = half & 0xff;
	u32 any = low | bits(half, 7, 1) << 3, source = bits(half, 3, 4), group = half >> 11;
	i32 sign = bits(half, 9, 1) ? -1 : 1;

	if (group == 0 && machine->state.registers[middle].base == BASE_ZERO) /* lsls */
		machine_set(machine, low,
			    (u32)machine->state.registers[middle].offset << (half >> 6));
	else if (half >> 10 == 7)
		machine_add(machine, low, middle, sign * (i32)bits(half, 6, 3));
	else if (half >> 10 == 6)
		machine_add_registers(machine, low, middle, bits(half, 6, 3), sign);
	else if (half >> 6 == 0)
		move(machine, low, middle);
	else if (group == 4)
		machine_set(machine, high, byte);
	else if (group == 6 || group == 7)
		machine_add(machine, high, high, group == 6 ? (i32)byte : -(i32)byte);
	else if (half >> 8 == 0x44) {
		machine_add_registers(machine, any, any, source, 1);
		wrote(machine, any, 0);
	} else if (half >> 7 == 0x478 >> 3)
		machine->flow = FLOW_CALL;
	else if (half >> 9 == 0x46 >> 1) /* mov, bx */
		move(machine, half & 0x100 ? PC : any, source);
	else if (group == 9 || half >> 12 == 9)
		transfer(machine, code, BEFORE | UP | (group & 1), high, PC, group == 9 ? PC : SP,
			 4 * byte);
	else if (group == 0x15)
		machine_add(machine, high, SP, 4 * (i32)byte);
	else if (half >> 12 == 0xb)
		thumb_miscellaneous(machine, half);
	else if (half >> 8 == 0xde)
		machine->flow = FLOW_STOP;
	else if (half >> 12 == 0xd && half >> 8 != 0xdf)
		machine_jump(machine, 4 + 2 * signed_bits(half, 0, 8), true);
	else if (group == 0x1c)
		machine_jump(machine, 4 + 2 * signed_bits(half, 0, 11), false);
	else if (group < 3 || group == 0xd) /* shifts, ldr */
		machine_forget(machine, low);
}

void decode_arm(struct machine *machine, struct code *code)
{
	u32 word = code_word(code, machine->pc), half = word & 0xffff;

	machine_forget(machine, PC);
	if (!code->thumb) {
		arm(machine, code, word);
		return;
	}
	machine->conditional = machine->conditional_left;
	machine->conditional_left -= machine->conditional;
	if (half >= 0xe800) {
		thumb_wide(machine, code, half << 16 | word >> 16);
	} else {
		machine->bytes = 2;
		thumb_narrow(machine, code, half);
	}
}
