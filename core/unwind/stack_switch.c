//kconfig: config UNWIND_FIBRES
//kconfig:	bool "Stacks of any library's fibres, and across Go's system stacks"
//kconfig:	depends on UNWIND_CODE
//kconfig:	default SET_DEFAULT

/* Code that changes stacks is written by hand, and its tables, if it has any, do not tell. */

#include "core/unwind/stack_switch.h"

#define MAX_STRAIGHT_STEPS 16
#define SWITCH_WITHIN_BYTES 32
#define SHORTEST_LOAD_BYTES 3 /* the middle of an x86 instruction often reads as pop %rsp */

static struct value stack_pointer(const struct machine *machine)
{
	return machine->state.registers[machine->isa->dwarf_register[SLOT_SP]];
}

/* All that matters of the other registers is whether a value came from memory. */
static void start_machine(struct machine *machine, const struct code *code, isa_word address)
{
	*machine = (struct machine){ .isa = code->isa, .pc = address };
	for (u32 number = 0; number < MACHINE_REGISTERS; number++)
		machine->state.registers[number] = value_of(SLOT_AUX);
	machine->state.registers[code->isa->dwarf_register[SLOT_SP]] = value_of(SLOT_SP);
}

static u32 run_one(struct machine *machine, struct code *code)
{
	if (!machine_decode(machine, code))
		machine->flow = FLOW_INDIRECT;
	machine->pc += machine->flow == FLOW_JUMP && !machine->conditional
			       ? (isa_word)machine->distance
			       : machine->bytes;
	return machine->flow;
}

/* What starts a fibre has nowhere to return to: it traps, or moves on to another stack. */
static bool is_dead_end(struct code *code, isa_word address)
{
	struct machine machine;

	start_machine(&machine, code, address);
	for (u32 steps = 0; steps < MAX_STRAIGHT_STEPS; steps++) {
		u32 flow = run_one(&machine, code);

		if (flow == FLOW_STOP || stack_pointer(&machine).loaded)
			return true;
		if (flow > FLOW_JUMP || machine.conditional)
			break;
	}
	return false;
}

enum way_back { NO_WAY_BACK, BACK_BY_LOAD, BACK_BY_MOVE };

/* How the code after a call takes its stack pointer from some other place. */
static enum way_back find_way_back(struct code *code, isa_word address)
{
	struct machine machine = { .pc = address };

	for (u32 steps = 0; steps < MAX_STRAIGHT_STEPS && machine.flow == FLOW_NEXT; steps++) {
		struct value sp;

		start_machine(&machine, code, machine.pc);
		run_one(&machine, code);
		sp = stack_pointer(&machine);
		if (sp.base == SLOT_AUX && (sp.loaded || !sp.offset))
			return sp.loaded ? BACK_BY_LOAD : BACK_BY_MOVE;
	}
	return NO_WAY_BACK;
}

static bool has_loaded_stack(struct code *code, isa_word address)
{
	for (u32 back = code_alignment(code); back <= SWITCH_WITHIN_BYTES;
	     back += code_alignment(code)) {
		struct machine machine;
		bool has_loaded = false;

		start_machine(&machine, code, address - back);
		while (machine.pc < address && run_one(&machine, code) <= FLOW_CALL) {
			if (!has_loaded && stack_pointer(&machine).loaded &&
			    machine.bytes < SHORTEST_LOAD_BYTES)
				break;
			has_loaded |= stack_pointer(&machine).loaded;
		}
		if (has_loaded && machine.pc == address && machine.flow <= FLOW_CALL)
			return true;
	}
	return false;
}

/* Go keeps a frame record in each function that has a frame, and leaves it out of its tables. */
static void add_go_record(const struct isa *isa, struct site *site)
{
	struct value *caller = site->rule.caller;

	if (site->kind != RULE_STATED || !isa_is_64(isa) || !isa_has_frame_chain(isa) ||
	    !value_is(caller[SLOT_FP], SLOT_FP) || !caller[SLOT_PC].loaded ||
	    caller[SLOT_SP].offset <= isa->word_bytes)
		return;
	caller[SLOT_FP] = caller[SLOT_PC];
	caller[SLOT_FP].offset -= isa->word_bytes;
	site->flags |= SITE_KEEPS_RECORD;
}

/*
 * Frame pointers lead from a system stack back to the goroutine's. Before Go 1.21 they pass over
 * one frame there. For a call of C, which comes back by a move, that is only runtime.cgocall. The
 * scheduler never comes back, and its goroutine may be running elsewhere by now.
 */
static void look_for_system_stack(struct code *code, isa_word address, bool is_caller,
				  struct site *site)
{
	enum way_back way = is_caller ? find_way_back(code, address) : NO_WAY_BACK;
	bool has_record = site->flags & SITE_KEEPS_RECORD && !(site->flags & SITE_GUESSED);

	if (way == BACK_BY_MOVE || (way == BACK_BY_LOAD && has_record))
		*site = (struct site){ .kind = RULE_NONE, .flags = SITE_OWN_STACK };
	else if (way == BACK_BY_LOAD || has_loaded_stack(code, address))
		site->kind = RULE_OUTERMOST;
}

void look_for_stack_switch(struct site_finder *finder, isa_word address, bool is_caller,
			   struct site *site)
{
	struct code *code = &finder->code;
	const struct value *caller = site->rule.caller;
	bool has_rule = site->kind != RULE_NONE && !(site->flags & SITE_GUESSED);

	if (site->kind >= RULE_SIGNAL || site->flags & SITE_NO_CALL ||
	    (has_rule && caller[SLOT_SP].base != SLOT_SP))
		return;
	if (elf_section_named(code->elf, ".go.buildinfo")) {
		if (finder->used_debug_frame)
			add_go_record(code->isa, site);
		look_for_system_stack(code, address, is_caller, site);
		return;
	}
	/* A function that was called has made a frame by the time that it calls. */
	if (is_caller && (!has_rule || caller[SLOT_SP].offset <= code->isa->word_bytes) &&
	    is_dead_end(code, address))
		site->flags |= SITE_MAY_BE_ROOT;
}
