/* MIPS32 up to release 5. A branch is run together with its delay slot. */

#include "core/unwind/machine.h"

enum { ZERO, T9 = 25, RA = 31 };

static void compute(struct machine *machine, u32 word)
{
	u32 opcode = word >> 26, function = word & 0x3f;
	u32 left = bits(word, 21, 5), right = bits(word, 16, 5), to = bits(word, 11, 5);
	i32 constant = signed_bits(word, 0, 16);

	machine_set(machine, ZERO, 0);
	if (opcode == 0x08 || opcode == 0x09) /* addi, addiu */
		machine_add(machine, right, left, constant);
	else if (opcode == 0x0d && machine->state.registers[left].base == BASE_ZERO) /* ori */
		machine_add(machine, right, left, constant & 0xffff);
	else if (opcode == 0x0f) /* lui */
		machine_set(machine, right, word << 16);
	else if (opcode >> 3 == 1)
		machine_forget(machine, right);
	else if (opcode == 0x23 || opcode == 0x2b) /* lw, sw */
		machine_transfer(machine, opcode == 0x23, right, left, constant);
	else if (opcode)
		return;
	else if (function >> 2 == 8 || (function == 0x25 && !(left && right))) /* add, sub, move */
		machine_add_registers(machine, to, left, right, function & 2 ? -1 : 1);
	else if (function == 0x0d) /* break */
		machine->flow = FLOW_STOP;
	else if (function < 0x08 || function >> 4 == 2)
		machine_forget(machine, to);
}

void decode_mips(struct machine *machine, struct code *code)
{
	u32 word = code_word(code, machine->pc), opcode = word >> 26;
	u32 left = bits(word, 21, 5), right = bits(word, 16, 5), pc = (u32)machine->pc;
	i32 distance = 4 + 4 * signed_bits(word, 0, 16);

	if ((word & 0xfc00003f) == 0x08) /* jr */
		machine_leave(machine,
			      left == RA   ? FLOW_RETURN
			      : left == T9 ? FLOW_TAIL_CALL
					   : FLOW_INDIRECT,
			      left);
	else if ((word & 0xfc00003f) == 0x09 || opcode == 3 || (opcode == 1 && right >> 2 == 4))
		machine->flow = FLOW_CALL;
	else if (opcode == 2)
		machine_jump(machine, (i32)(((pc & 0xf0000000) | bits(word, 0, 26) << 2) - pc),
			     false);
	else if ((opcode & 0x2c) == 4 || (opcode == 1 && right < 4) ||
		 (opcode == 0x11 && left == 8))
		machine_jump(machine, distance, opcode != 4 || left != right);
	if (machine->flow != FLOW_NEXT) {
		word = code_word(code, machine->pc + 4);
		machine->bytes = 8;
	}
	compute(machine, word);
}
