#include "core/unwind/machine.h"

enum { LR = 30, SP }; /* 31 is the zero register to instructions that cannot name SP */

static void branch_to_register(struct machine *machine, u32 word)
{
	u32 operation = bits(word, 21, 3), through = bits(word, 5, 5);

	if (operation == 1)
		machine->flow = FLOW_CALL;
	else if (operation == 2) /* ret, or retaa, which names no register */
		machine_leave(machine, FLOW_RETURN, through == SP ? LR : through);
	else
		machine_leave(machine, through >> 1 == 8 ? FLOW_TAIL_CALL : FLOW_INDIRECT, through);
}

/* `second` is SP where there is none. Vector registers only move the base. */
static void transfer(struct machine *machine, u32 word, u32 second, i32 offset, u32 indexing)
{
	u32 first = word & 31, base = bits(word, 5, 5);
	bool is_load = bits(word, 22, 1), is_whole = bits(word, 31, 1) && !bits(word, 26, 1);
	i32 at = indexing == 1 ? 0 : offset;

	if (is_whole && first != SP)
		machine_transfer(machine, is_load, first, base, at);
	if (is_whole && second != SP)
		machine_transfer(machine, is_load, second, base, at + 8);
	if (indexing & 1)
		machine_add(machine, base, base, offset);
}

void decode_aarch64(struct machine *machine, struct code *code)
{
	u32 word = code_word(code, machine->pc);
	u32 to = word & 31, from = bits(word, 5, 5), other = bits(word, 16, 5);
	i32 sign = bits(word, 30, 1) ? -1 : 1;

	if (word >> 16 == 0 || word >> 21 == 0xd42 >> 1) /* udf, brk */
		machine->flow = FLOW_STOP;
	else if (word >> 26 == 0x25)
		machine->flow = FLOW_CALL;
	else if (word >> 26 == 0x05)
		machine_jump(machine, 4 * signed_bits(word, 0, 26), false);
	else if (word >> 24 == 0x54 || bits(word, 25, 6) == 0x1a) /* b.cond, cbz, cbnz */
		machine_jump(machine, 4 * signed_bits(word, 5, 19), true);
	else if (bits(word, 25, 6) == 0x1b) /* tbz, tbnz */
		machine_jump(machine, 4 * signed_bits(word, 5, 14), true);
	else if (word >> 25 == 0x6b)
		branch_to_register(machine, word);
	else if ((word & 0xbf800000) == 0x91000000) /* add, sub */
		machine_add(machine, to, from,
			    sign * (i32)(bits(word, 10, 12) << 12 * bits(word, 22, 1)));
	else if ((word & 0xbfe0fc00) == 0x8b206000) /* the same with a register */
		machine_add_registers(machine, to, from, other, sign);
	else if ((word & 0xff800000) == 0x92000000) /* and, which can align the stack */
		machine_forget(machine, to);
	else if ((word & 0x3a000000) == 0x28000000) /* ldp, stp */
		transfer(machine, word, bits(word, 10, 5),
			 signed_bits(word, 15, 7) * (4 << (word >> (31 - bits(word, 26, 1)))),
			 bits(word, 23, 2));
	else if ((word & 0x3b200000) == 0x38000000) /* ldr, str */
		transfer(machine, word, SP, signed_bits(word, 12, 9), bits(word, 10, 2));
	else if ((word & 0xff800000) == 0xf9000000)
		transfer(machine, word, SP, 8 * (i32)bits(word, 10, 12), 0);
	else if (to == SP)
		return;
	else if ((word & 0xffe0ffe0) == 0xaa0003e0 && other != SP) /* mov */
		machine_add(machine, to, other, 0);
	else if ((word & 0x7fc00000) == 0x52800000) /* movz */
		machine_set(machine, to, bits(word, 5, 16) << 16 * bits(word, 21, 1));
	else if ((word & 0x7fe00000) == 0x72a00000 &&
		 machine->state.registers[to].base == BASE_ZERO)
		machine_add(machine, to, to, (i32)(bits(word, 5, 16) << 16)); /* movk */
	else if (bits(word, 26, 3) == 4 || bits(word, 25, 3) == 5)            /* other arithmetic */
		machine_forget(machine, to);
}
