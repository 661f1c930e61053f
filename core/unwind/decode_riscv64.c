/* RV64GC. */

#include "core/unwind/machine.h"

enum { ZERO, RA, SP, T0 = 5, T1, T3 = 28 };

static void jump_to_register(struct machine *machine, u32 link, u32 through)
{
	if (link == RA)
		machine->flow = FLOW_CALL;
	else if (link == T0) /* to a helper that moves the stack pointer */
		machine->flow = FLOW_STOP;
	else if (through == RA)
		machine_leave(machine, FLOW_RETURN, RA);
	else /* the `tail` macro goes through t1, and the PLT through t3, linking t1 */
		machine_leave(machine,
			      link || (through == T1 && machine->bytes == 4) ? FLOW_TAIL_CALL
									     : FLOW_INDIRECT,
			      through);
}

static void full(struct machine *machine, u32 word)
{
	u32 to = bits(word, 7, 5), left = bits(word, 15, 5), right = bits(word, 20, 5);
	u32 opcode = word & 0x7f, kind = word & 0x707f;
	i32 sign = signed_bits(word, 31, 1), constant = signed_bits(word, 20, 12);

	if (kind == 0x0013 || kind == 0x001b) /* addi, addiw */
		machine_add(machine, to, left, constant);
	else if (opcode == 0x37) /* lui */
		machine_set(machine, to, word & ~0xfffU);
	else if ((word & 0xbe00707f) == 0x33) /* add, sub */
		machine_add_registers(machine, to, left, right, bits(word, 30, 1) ? -1 : 1);
	else if (kind == 0x3003) /* ld */
		machine_transfer(machine, true, to, left, constant);
	else if (kind == 0x3023) /* sd */
		machine_transfer(machine, false, right, left, (constant & ~31) | (i32)to);
	else if (opcode == 0x63)
		machine_jump(machine,
			     sign * 4096 + (i32)(bits(word, 7, 1) << 11 | bits(word, 25, 6) << 5 |
						 bits(word, 8, 4) << 1),
			     true);
	else if (opcode == 0x6f && !to)
		machine_jump(machine,
			     sign * (1 << 20) + (i32)((word & 0xff000) | bits(word, 20, 1) << 11 |
						      bits(word, 21, 10) << 1),
			     false);
	else if (opcode == 0x6f || opcode == 0x67) /* jal, jalr */
		jump_to_register(machine, to, left);
	else if (opcode == 0x03 || opcode == 0x17 || (opcode & 0x57) == 0x13)
		machine_forget(machine, to);
}

/* c.jr, c.mv, c.ebreak, c.jalr and c.add */
static void compressed_registers(struct machine *machine, u32 half)
{
	u32 to = bits(half, 7, 5), from = bits(half, 2, 5), is_second = bits(half, 12, 1);

	if (from)
		machine_add_registers(machine, to, is_second ? to : ZERO, from, 1);
	else if (to)
		jump_to_register(machine, is_second ? RA : ZERO, to);
	else
		machine->flow = FLOW_STOP;
}

#define COMPRESSED(quadrant, function) ((quadrant) << 3 | (function))

static void compressed(struct machine *machine, u32 half)
{
	u32 to = bits(half, 7, 5), middle = bits(half, 2, 5);
	i32 sign = signed_bits(half, 12, 1), constant = sign * 32 + (i32)middle;

	switch (COMPRESSED(half & 3, half >> 13)) {
	case COMPRESSED(0, 0): /* c.addi4spn */
		machine_add(machine, 8 + bits(half, 2, 3), SP,
			    (i32)(bits(half, 7, 4) << 6 | bits(half, 11, 2) << 4 |
				  bits(half, 5, 1) << 3 | bits(half, 6, 1) << 2));
		if (!half)
			machine->flow = FLOW_STOP;
		break;
	case COMPRESSED(0, 2): /* c.lw, c.ld */
	case COMPRESSED(0, 3):
		machine_forget(machine, 8 + bits(half, 2, 3));
		break;
	case COMPRESSED(1, 0): /* c.addi, c.addiw */
	case COMPRESSED(1, 1):
		machine_add(machine, to, to, constant);
		break;
	case COMPRESSED(1, 2): /* c.li */
		machine_set(machine, to, (u32)constant);
		break;
	case COMPRESSED(1, 3): /* c.addi16sp, c.lui */
		if (to == SP)
			machine_add(machine, SP, SP,
				    sign * 512 +
					    (i32)(bits(half, 3, 2) << 7 | bits(half, 5, 1) << 6 |
						  bits(half, 2, 1) << 5 | bits(half, 6, 1) << 4));
		else
			machine_set(machine, to, (u32)constant << 12);
		break;
	case COMPRESSED(1, 4):
		machine_forget(machine, 8 + bits(half, 7, 3));
		break;
	case COMPRESSED(1, 5): /* c.j */
		machine_jump(machine,
			     sign * 2048 + (i32)(bits(half, 8, 1) << 10 | bits(half, 9, 2) << 8 |
						 bits(half, 6, 1) << 7 | bits(half, 7, 1) << 6 |
						 bits(half, 2, 1) << 5 | bits(half, 11, 1) << 4 |
						 bits(half, 3, 3) << 1),
			     false);
		break;
	case COMPRESSED(1, 6): /* c.beqz, c.bnez */
	case COMPRESSED(1, 7):
		machine_jump(machine,
			     sign * 256 + (i32)(bits(half, 5, 2) << 6 | bits(half, 2, 1) << 5 |
						bits(half, 10, 2) << 3 | bits(half, 3, 2) << 1),
			     true);
		break;
	case COMPRESSED(2, 3): /* c.ldsp */
		machine_transfer(machine, true, to, SP,
				 (i32)((middle & 7) << 6 | bits(half, 12, 1) << 5 | (middle & 24)));
		break;
	case COMPRESSED(2, 4):
		compressed_registers(machine, half);
		break;
	case COMPRESSED(2, 7): /* c.sdsp */
		machine_transfer(machine, false, middle, SP,
				 (i32)(bits(half, 7, 3) << 6 | bits(half, 10, 3) << 3));
		break;
	default:
		break;
	}
}

void decode_riscv64(struct machine *machine, struct code *code)
{
	u32 word = code_word(code, machine->pc);

	machine_set(machine, ZERO, 0);
	if ((word & 3) == 3) {
		full(machine, word);
	} else {
		machine->bytes = 2;
		compressed(machine, word & 0xffff);
	}
}
