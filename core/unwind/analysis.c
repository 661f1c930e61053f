//kconfig: config UNWIND_CODE
//kconfig:	bool "Stacks from the instructions, where there are no tables"
//kconfig:	default SET_DEFAULT || !(TARGET_ARMV5 || TARGET_ARMV7)
//kconfig:	help
//kconfig:	  On 32-bit ARM, MIPS and RISC-V, and in musl, plain C has neither unwind
//kconfig:	  tables nor frame pointers. Without this, stacks end at such code.

/*
 * There are two ways to a rule, and neither needs to know where the function starts.
 *
 * Forward: run from the address to a return. That is exact in prologues and epilogues, but finds
 * nothing in an endless loop, and strays when it passes a call that never comes back.
 *
 * Backward: find the nearest instruction before the address that saves the link register, and run
 * from the start of that prologue to the address. That fails in a function that has not saved it.
 */

#include "core/unwind/analysis.h"

#define MAX_STEPS 6000
#define MAX_GENERATED_STEPS 600
#define MAX_FUNCTION_BYTES 32768
#define MAX_SAVES_TRIED 2
#define THUNK_STEPS 6
#define SMALL_FUNCTION_BYTES 256

/* One search through the paths from an address. */
struct search {
	struct analysis *room;
	struct code *code;
	isa_word goal; /* or 0, to look for a return */
	bool is_caller;
	bool is_generated; /* so a jump through a register is likelier to dispatch than to leave */
	bool seeks_call;   /* any call is its goal */

	struct path path; /* where it ended */
	u32 steps;
	isa_word framed_to; /* the highest address that it reached with a frame */
	bool met_exit;      /* a call, or any way out */
	bool met_switch;    /* a jump that it could not follow, with this state: */
	struct machine_state at_switch;
};

static struct value in_slot(const struct search *search, const struct machine_state *state,
			    u32 slot)
{
	u32 number = search->code->isa->dwarf_register[slot];

	return number < MACHINE_REGISTERS ? state->registers[number] : VALUE_UNKNOWN;
}

static void start_path(struct search *search, isa_word address)
{
	const struct isa *isa = search->code->isa;
	struct value *registers = search->path.machine.state.registers;

	search->path = (struct path){ .machine = { .isa = isa, .pc = address },
				      .passed_call = search->is_caller && !search->goal };
	for (u32 number = 0; number < MACHINE_REGISTERS; number++)
		registers[number] = VALUE_UNKNOWN;
	for (u32 slot = 0; slot < SLOTS; slot++)
		if (isa->dwarf_register[slot] < MACHINE_REGISTERS && slot != SLOT_PC &&
		    !(slot == SLOT_LINK && search->path.passed_call))
			registers[isa->dwarf_register[slot]] = value_of(slot);
}

/* A full ring loses its least likely path. */
static struct path *postpone(struct search *search, isa_word address, bool is_likely)
{
	struct analysis *room = search->room;
	struct path *path;

	room->count += room->count < MAX_PENDING_PATHS;
	room->first -= is_likely;
	path = &room->pending[(room->first + (is_likely ? 0 : room->count - 1)) %
			      MAX_PENDING_PATHS];
	*path = search->path;
	path->machine.pc = address;
	return path;
}

static u8 *visited_byte(const struct search *search, isa_word address, u32 *bit)
{
	u32 index = (u32)address >> (search->code->isa->alignment > 1);

	*bit = 1U << index % 8;
	return &search->room->visited[index % VISITED_BITS / 8];
}

/* Whether a path that leaves the function here shows where it returns to. */
static bool finish_return(struct search *search)
{
	const struct isa *isa = search->code->isa;
	struct machine *machine = &search->path.machine;
	struct value sp = in_slot(search, &machine->state, SLOT_SP), to = machine->destination;

	if (machine->flow == FLOW_INDIRECT && !search->path.since_release)
		return false;
	if (ENABLED(UNWIND_GENERATED) && search->is_generated && machine->flow != FLOW_RETURN)
		return false;
	/* Early Thumb code pops its return address into a low register. */
	if (machine->flow == FLOW_INDIRECT && search->code->thumb &&
	    !in_slot(search, &machine->state, SLOT_LINK).loaded &&
	    (value_is(to, SLOT_LINK) || (to.loaded && to.base == sp.base && to.offset < sp.offset)))
		machine->flow = FLOW_RETURN;
	if (machine->flow != FLOW_RETURN && isa_has_link(isa)) {
		to = in_slot(search, &machine->state, SLOT_LINK);
	} else if (machine->flow != FLOW_RETURN) {
		to = value_at(sp, 0);
		machine_add(machine, isa->dwarf_register[SLOT_SP], isa->dwarf_register[SLOT_SP], 8);
	}
	machine->destination = to;
	/* A whole function came after a call, so that call does not return. */
	if (!isa_has_link(isa) && search->path.has_grown && search->path.passed_call &&
	    to.base == search->path.sp_at_call.base && to.offset == search->path.sp_at_call.offset)
		return false;
	if (sp.base >= SLOT_LINK || (sp.base == SLOT_SP && sp.offset < 0))
		return false;
	if (!to.loaded)
		return value_is(to, SLOT_LINK);
	return to.base < SLOT_LINK && (to.base != SLOT_SP || to.offset >= 0);
}

/* Takes one side of a conditional jump, and keeps the other for later. */
static void fork_path(struct search *search, isa_word target)
{
	struct machine *machine = &search->path.machine;
	bool prefers_target = target > machine->pc && target <= search->goal;
	isa_word other = prefers_target ? machine->pc : target;
	u32 bit;

	if (!(*visited_byte(search, other, &bit) & bit))
		postpone(search, other, true);
	if (prefers_target)
		machine->pc = target;
}

enum outcome { GOES_ON, ENDS, SUCCEEDS };

/* Only such an instruction may have to be undone. The other ISAs have conditions on jumps alone. */
static bool may_be_conditional(const struct machine *machine, struct code *code)
{
	if (!ENABLED(FAST_SAMPLE_PATH))
		return true;
	return isa_is_arm(code->isa) &&
	       (code->thumb ? machine->conditional_left : code_word(code, machine->pc) >> 28 < 0xe);
}

/*
 * ARM's conditional instructions: on the way to a return they are taken to run, so a conditional
 * epilogue is followed whole. On the way to a goal inside the function they are skipped.
 */
static enum outcome step(struct search *search)
{
	struct path *path = &search->path;
	struct machine *machine = &path->machine;
	struct machine_state *before = &search->room->before;
	struct value old_sp = in_slot(search, &machine->state, SLOT_SP), sp;
	isa_word here = machine->pc;
	u32 bit, link = search->code->isa->dwarf_register[SLOT_LINK];
	u8 *visited = visited_byte(search, here, &bit);

	if (here == search->goal)
		return SUCCEEDS;
	if (*visited & bit)
		return ENDS;
	*visited |= bit;
	if (may_be_conditional(machine, search->code))
		*before = machine->state;
	if (!machine_decode(machine, search->code))
		machine->flow = FLOW_STOP;
	machine->pc += machine->bytes;
	path->committed &= machine->conditional;
	if (machine->flow == FLOW_JUMP) {
		if (machine->conditional && !path->committed)
			fork_path(search, here + (isa_word)machine->distance);
		else
			machine->pc = here + (isa_word)machine->distance;
		return GOES_ON;
	}
	if (machine->conditional && search->goal) {
		machine->state = *before;
		return GOES_ON;
	}
	sp = in_slot(search, &machine->state, SLOT_SP);
	if (sp.offset < 0)
		search->framed_to = MAX(search->framed_to, here);
	path->has_grown |= sp.offset < old_sp.offset;
	if (search->goal && path->passed_call && path->has_grown)
		return ENDS; /* the call does not return, and this is the next function */
	path->since_release -= path->since_release > 0;
	if (sp.base != old_sp.base || sp.offset > old_sp.offset)
		path->since_release = 3;
	if (machine->flow == FLOW_NEXT) {
		path->committed |= machine->conditional && sp.offset != old_sp.offset;
		return GOES_ON;
	}
	search->met_exit = true;
	if (machine->flow == FLOW_CALL) {
		if (ENABLED(WAITS) && search->seeks_call)
			return SUCCEEDS;
		if (link != NO_REGISTER)
			machine_forget(machine, link);
		if (!path->passed_call || sp.offset >= path->sp_at_call.offset) {
			path->has_grown = false;
			path->sp_at_call = sp;
		}
		path->passed_call = true;
		path->since_release = 0;
		if (search->goal)
			return GOES_ON;
		postpone(search, machine->pc, false);
		return ENDS;
	}
	if (machine->conditional && !path->committed)
		postpone(search, machine->pc, true)->machine.state = *before;
	if (machine->flow == FLOW_INDIRECT && !path->since_release) {
		search->met_switch = true;
		search->at_switch = machine->state;
	}
	return machine->flow != FLOW_STOP && !search->goal && finish_return(search) ? SUCCEEDS
										    : ENDS;
}

static bool explore(struct search *search, isa_word start)
{
	struct analysis *room = search->room;
	u32 most_steps =
		ENABLED(UNWIND_GENERATED) && search->is_generated ? MAX_GENERATED_STEPS : MAX_STEPS;

	memset(room->visited, 0, sizeof(room->visited));
	room->count = 0;
	start_path(search, start);
	for (search->steps = 0; search->steps < most_steps; search->steps++) {
		enum outcome outcome = step(search);

		if (outcome == SUCCEEDS)
			return true;
		if (outcome == ENDS) {
			if (!room->count)
				return false;
			room->count--;
			search->path = room->pending[room->first++ % MAX_PENDING_PATHS];
		}
	}
	search->met_exit = true;
	return false;
}

static void rule_from_return(const struct search *search, struct rule *rule)
{
	const struct machine *machine = &search->path.machine;

	for (u32 slot = 0; slot < SLOTS; slot++)
		rule->caller[slot] = in_slot(search, &machine->state, slot);
	rule->sp_extra = 0;
	rule->caller[SLOT_PC] = machine->destination;
	rule->caller[SLOT_LINK] = VALUE_UNKNOWN;
}

/* Turns round a state that is in terms of the registers at the function's start. */
static bool rule_from_prologue(const struct search *search, const struct machine_state *state,
			       struct rule *rule)
{
	struct value now;
	u32 base = SLOT_SP;

	while ((now = in_slot(search, state, base)).base != SLOT_SP || now.loaded)
		if (++base == SLOT_LINK)
			return false;
	rule_frameless(rule, search->code->isa);
	rule->caller[SLOT_SP] = value_plus(value_of(base), -now.offset);
	for (u32 slot = SLOT_FP; slot < SLOTS; slot++) {
		const struct saved *record = &state->saved[slot - SLOT_FP];
		struct value saved = record->place;

		if (!saved.loaded || saved.base != SLOT_SP || !value_is(record->value, slot))
			continue;
		if (saved.offset >= 0) /* so the prologue started earlier */
			return false;
		if (base != SLOT_SP || saved.offset >= now.offset)
			rule->caller[slot == SLOT_LINK ? SLOT_PC : slot] =
				value_at(value_of(BASE_CALLER_SP), saved.offset);
	}
	return now.offset <= 0 && (rule->caller[SLOT_PC].loaded ||
				   value_is(in_slot(search, state, SLOT_LINK), SLOT_LINK));
}

static bool reach(struct search *search, isa_word start, struct rule *rule)
{
	return explore(search, start) &&
	       rule_from_prologue(search, &search->path.machine.state, rule);
}

static isa_word find_save(struct code *code, isa_word address, u32 bytes)
{
	return code_find_before(code, address, bytes, PATTERN_SAVE_LINK);
}

static bool run_from_save(struct search *search, isa_word save, struct rule *rule)
{
	struct code *code = search->code;

	for (isa_word start = find_save(code, save, code->isa->prologue_bytes); start <= save;
	     start += code_alignment(code)) {
		u32 kinds = code_matches(code, start, PATTERN_BEFORE_SAVE | PATTERN_SAVE_LINK);

		if ((start == save || kinds == PATTERN_BEFORE_SAVE) && reach(search, start, rule) &&
		    search->path.machine.state.saved[SLOT_LINK - SLOT_FP].place.loaded)
			return true;
	}
	return false;
}

/* NULL for code that has no key, as where nothing is kept. */
static struct known_frame *entry_for(const struct search *search, isa_word save)
{
	if (!ENABLED(FAST_SAMPLE_PATH) || !search->code->kept)
		return NULL;
	return &search->room->known[(u32)save % ARRAY_LEN(search->room->known)];
}

/* Most addresses of a function have one frame, and the way from its prologue is long. */
static bool has_agreed(const struct search *search, isa_word save, i32 bytes)
{
	const struct known_frame *known = entry_for(search, save);

	return known && known->file == search->code->file && known->save == save &&
	       known->bytes == bytes;
}

static void note_agreement(const struct search *search, isa_word save, i32 bytes)
{
	struct known_frame *known = entry_for(search, save);

	if (known)
		*known = (struct known_frame){ search->code->file, bytes, save };
}

/*
 * With `has_rule`, the rule from a return stands unless a prologue gives another. But a jump table
 * can look like a prologue, so that one is ignored if an earlier function reaches past it.
 */
static bool run_backward(struct search *search, struct rule *rule, bool has_rule)
{
	isa_word save = search->goal, disputed = 0;
	struct rule found, other;

	for (u32 tries = 0; tries < MAX_SAVES_TRIED && (disputed || !search->met_switch); tries++) {
		save = find_save(search->code, save,
				 MAX_FUNCTION_BYTES - (u32)(search->goal - save));
		if (!code_matches(search->code, save, PATTERN_SAVE_LINK))
			break;
		if (has_rule && !disputed && has_agreed(search, save, rule->caller[SLOT_SP].offset))
			break;
		search->framed_to = 0;
		if (!run_from_save(search, save, disputed ? &other : &found) || disputed)
			continue;
		if (has_rule && found.caller[SLOT_SP].offset == rule->caller[SLOT_SP].offset) {
			note_agreement(search, save, found.caller[SLOT_SP].offset);
			break;
		}
		disputed = save;
		search->framed_to = 0;
		if (!has_rule)
			break;
	}
	if (disputed && search->framed_to <= disputed)
		*rule = found;
	return has_rule || disputed;
}

/* An endless loop that calls nothing has the frame, if any, that the code just before it made. */
static bool leave_endless_loop(struct search *search, struct rule *rule)
{
	struct code *code = search->code;

	for (isa_word start = find_save(code, search->goal, SMALL_FUNCTION_BYTES);
	     start < search->goal; start += code_alignment(code)) {
		start_path(search, start);
		if (machine_decode(&search->path.machine, code) &&
		    in_slot(search, &search->path.machine.state, SLOT_SP).offset < 0 &&
		    reach(search, start, rule))
			return true;
	}
	rule_frameless(rule, code->isa);
	return true;
}

bool analyse_code(struct analysis *analysis, struct code *code, isa_word address, bool is_caller,
		  struct rule *rule)
{
	struct search forward = { analysis, code, 0, is_caller };
	struct search backward = { analysis, code, address, is_caller };
	bool returns = explore(&forward, address);

	if (returns) {
		rule_from_return(&forward, rule);
		/* Only the epilogue shows for sure that the frame grows at run time. */
		if (!forward.path.passed_call || !rule->caller[SLOT_PC].loaded ||
		    rule->caller[SLOT_SP].base != SLOT_SP)
			return true;
	}
	if (!isa_has_link(code->isa))
		return returns;
	if (run_backward(&backward, rule, returns))
		return true;
	/* Code that only a switch leads to. A caller has saved the link register somewhere. */
	if (is_caller || (backward.met_switch && address < backward.framed_to))
		return backward.met_switch &&
		       rule_from_prologue(&backward, &backward.at_switch, rule);
	if (!forward.met_exit)
		return leave_endless_loop(&backward, rule);
	rule_frameless(rule, code->isa);
	return forward.met_switch && forward.steps < THUNK_STEPS &&
	       value_is(in_slot(&forward, &forward.at_switch, SLOT_SP), SLOT_SP) &&
	       value_is(in_slot(&forward, &forward.at_switch, SLOT_LINK), SLOT_LINK);
}

bool analyse_generated_code(struct analysis *analysis, struct code *code, isa_word address,
			    bool is_caller, struct rule *rule)
{
	struct search forward = { analysis, code, 0, is_caller, true };

	if (!explore(&forward, address))
		return false;
	rule_from_return(&forward, rule);
	return true;
}

/* False unless both are known in terms of the stack pointer at the function's start. */
static bool offset_from_sp(const struct search *search, struct value value, i32 *offset)
{
	struct value sp = in_slot(search, &search->path.machine.state, SLOT_SP);

	*offset = value.offset - sp.offset;
	return sp.base == SLOT_SP && !sp.loaded && value.base == SLOT_SP;
}

bool analyse_frame_base(struct analysis *analysis, struct code *code, isa_word start,
			isa_word address, u32 slot, i32 *offset)
{
	struct search search = { analysis, code, address };
	struct value base;
	struct rule unused;

	if (start ? !explore(&search, start) : !run_backward(&search, &unused, false))
		return false;
	base = in_slot(&search, &search.path.machine.state, slot);
	return !base.loaded && offset_from_sp(&search, base, offset);
}

isa_word analyse_first_call(struct analysis *analysis, struct code *code, isa_word start,
			    i32 *link_offset)
{
	struct search search = { analysis, code, .goal = 1, .seeks_call = true };
	const struct machine *machine = &search.path.machine;

	if (!explore(&search, start) || !machine->state.saved[SLOT_LINK - SLOT_FP].place.loaded ||
	    !offset_from_sp(&search, machine->state.saved[SLOT_LINK - SLOT_FP].place, link_offset))
		return 0;
	return machine->pc;
}
