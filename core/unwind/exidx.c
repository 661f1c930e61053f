//build: UNWIND_TABLE

/* The frame unwinding instructions of Arm's Exception Handling ABI. */

#include "core/unwind/exidx.h"

#define FINISH 0xb0

static void pop(const struct isa *isa, struct rule *rule, u32 registers)
{
	struct value sp = rule->caller[SLOT_SP];

	rule->caller[SLOT_SP] = value_plus(sp, 4 * __builtin_popcount(registers));
	for (u32 number = 0; number < 16; number++) {
		u32 slot = isa_slot(isa, number);

		if (!(registers >> number & 1))
			continue;
		if (slot < SLOTS)
			rule->caller[slot] = value_at(sp, 0);
		sp = value_plus(sp, 4);
	}
}

/* The bytes that an instruction drops from the stack without loading a core register, or 0. */
static i32 bytes_dropped(u32 opcode, struct cursor *code)
{
	i32 low = opcode & 0x3f;

	if (opcode < 0x80)
		return opcode < 0x40 ? 4 * low + 4 : -4 * low - 4;
	if (opcode == 0xb2)
		return 0x204 + 4 * (i32)(cursor_uleb(code) & 0xffffff);
	if (opcode == 0xb3 || opcode == 0xc6 || opcode == 0xc8 || opcode == 0xc9)
		return 8 * (i32)(cursor_uint(code, 1) & 0xf) + (opcode == 0xb3 ? 12 : 8);
	if (opcode >> 3 == 0xb8 >> 3)
		return 8 * (low & 7) + 12;
	if (opcode >> 3 == 0xd0 >> 3 || opcode - 0xc0 < 6)
		return 8 * (low & 7) + 8;
	return 0;
}

/* The core registers that an instruction pops, or 0. */
static u32 registers_popped(u32 opcode, struct cursor *code)
{
	if (opcode >> 4 == 0x8)
		return ((opcode & 0xf) << 8 | (u32)cursor_uint(code, 1)) << 4;
	if (opcode >> 4 == 0xa)
		return ((2U << (opcode & 7)) - 1) << 4 | (opcode & 8) << 11;
	return opcode == 0xb1 ? cursor_uint(code, 1) & 0xf : 0;
}

enum rule_kind exidx_rule(const struct isa *isa, const struct exidx_entry *entry, struct rule *rule)
{
	struct cursor code = cursor_over(entry->opcodes, entry->count, false);
	struct value *caller = rule->caller;

	rule->sp_extra = 0;
	for (u32 slot = 0; slot < SLOTS; slot++)
		caller[slot] = value_of(slot);
	while (cursor_left(&code) && *code.at != FINISH) {
		u32 opcode = *code.at++, registers = registers_popped(opcode, &code);
		u32 slot = isa_slot(isa, opcode & 0xf);
		i32 bytes = bytes_dropped(opcode, &code);

		if (registers)
			pop(isa, rule, registers);
		else if (bytes)
			caller[SLOT_SP] = value_plus(caller[SLOT_SP], bytes);
		else if (opcode >> 4 == 0x9 && slot < SLOTS && slot != SLOT_PC)
			caller[SLOT_SP] = caller[slot];
		else
			return RULE_NONE;
	}
	if (value_is(caller[SLOT_PC], SLOT_PC))
		caller[SLOT_PC] = caller[SLOT_LINK];
	caller[SLOT_LINK] = VALUE_UNKNOWN;
	if (code.failed || caller[SLOT_SP].base >= SLOTS || caller[SLOT_PC].base >= SLOTS)
		return RULE_NONE;
	return RULE_STATED;
}
