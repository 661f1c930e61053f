//build: UNWIND_CODE
#include "core/unwind/machine.h"

void machine_set(struct machine *machine, u32 to, u32 constant)
{
	machine->state.registers[to] = value_plus(value_of(BASE_ZERO), (i32)constant);
}

void machine_add(struct machine *machine, u32 to, u32 from, i32 offset)
{
	machine->state.registers[to] = value_plus(machine->state.registers[from], offset);
}

void machine_add_registers(struct machine *machine, u32 to, u32 left, u32 right, i32 factor)
{
	const struct value *registers = machine->state.registers;

	if (registers[right].base == BASE_ZERO)
		machine_add(machine, to, left, (i32)((u32)factor * (u32)registers[right].offset));
	else if (registers[left].base == BASE_ZERO && factor == 1)
		machine_add(machine, to, right, registers[left].offset);
	else
		machine_forget(machine, to);
}

void machine_forget(struct machine *machine, u32 number)
{
	machine->state.registers[number] = VALUE_UNKNOWN;
}

void machine_transfer(struct machine *machine, bool is_load, u32 number, u32 base, i32 offset)
{
	struct machine_state *state = &machine->state;
	struct value word = value_at(state->registers[base], offset);
	struct value *held = &state->registers[number];

	if (is_load)
		*held = word;
	for (u32 slot = SLOT_FP; word.loaded && slot < SLOTS; slot++) {
		struct saved *saved = &state->saved[slot - SLOT_FP];
		bool is_own = number == machine->isa->dwarf_register[slot];

		if (is_load && saved->place.loaded && saved->place.base == word.base &&
		    saved->place.offset == word.offset) {
			*held = saved->value;
			saved->restored = true;
		}
		/* A function that is jumped to after an epilogue saves the register anew. */
		if (!is_load && is_own && (!saved->place.loaded || saved->restored))
			*saved = (struct saved){ word, *held };
	}
}

void machine_jump(struct machine *machine, i32 distance, bool conditional)
{
	machine->flow = FLOW_JUMP;
	machine->distance = distance;
	machine->conditional |= conditional;
}

void machine_leave(struct machine *machine, enum flow flow, u32 through)
{
	machine->flow = flow;
	machine->destination = machine->state.registers[through];
}

bool machine_decode(struct machine *machine, struct code *code)
{
	u32 elf_machine = code->isa->elf_machine;

	machine->flow = FLOW_NEXT;
	machine->bytes = 4;
	machine->conditional = false;
	if (!code_at(code, machine->pc))
		return false;
	if (ENABLED(UNWIND_ARM) && elf_machine == EM_ARM)
		decode_arm(machine, code);
	else if (ENABLED(UNWIND_AARCH64) && elf_machine == EM_AARCH64)
		decode_aarch64(machine, code);
	else if (ENABLED(UNWIND_MIPS) && elf_machine == EM_MIPS)
		decode_mips(machine, code);
	else if (ENABLED(UNWIND_RISCV64) && elf_machine == EM_RISCV)
		decode_riscv64(machine, code);
	else if (ENABLED(UNWIND_X86) && elf_machine == EM_X86_64)
		decode_x86_64(machine, code);
	else
		return false;
	return true;
}
