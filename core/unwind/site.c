#include "core/unwind/site.h"

#include "core/image/symbols.h"
#include "core/unwind/arm_frame.h"
#include "core/unwind/cfi.h"
#include "core/unwind/exidx.h"
#include "core/unwind/stack_switch.h"

#define EXIT_LOOP_WITHIN_BYTES 256
#define EXIT_WITHIN_BYTES 12
#define SHORTEST_ENTRY_BYTES 16
#define OWN_PROLOGUE_BYTES 12

static bool find_trampoline(struct code *code, isa_word address, struct site *site)
{
	const struct isa *isa = code->isa;
	u32 kind = code_matches(code, address, PATTERN_SIGRETURN | PATTERN_RT_SIGRETURN);
	u32 shift = kind == PATTERN_RT_SIGRETURN ? isa->rt_signal_shift : 0;

	if (!kind || !isa->signal_frame[SLOT_SP])
		return false;
	for (u32 slot = 0; slot < SLOTS; slot++)
		site->rule.caller[slot] =
			value_at(value_of(SLOT_SP), (i32)(isa->signal_frame[slot] + shift));
	site->kind = RULE_SIGNAL;
	site->flags = SITE_TRAMPOLINE;
	return true;
}

static bool find_coroutine_end(struct code *code, isa_word address, struct site *site)
{
	if (!code_matches(code, address, PATTERN_COROUTINE_END))
		return false;
	site->kind = RULE_OUTERMOST;
	site->flags = SITE_TRAMPOLINE;
	return true;
}

/*
 * A function that saves its link register is no longer the entry code, unless it is at the entry
 * itself, as bionic's is. A library's entry is just its first function.
 */
static bool is_in_entry_code(struct code *code, isa_word address)
{
	isa_word entry = (isa_word)code->elf->entry & ~(isa_word)code->thumb;
	bool is_program = code->elf->type == ET_EXEC || elf_segment_of_type(code->elf, PT_INTERP);
	u32 reach = code->isa->entry_bytes;

	if (!entry || address - entry > 2 * reach)
		return false;
	for (isa_word at = entry; at < address; at += code_alignment(code)) {
		if (!code_matches(code, at, PATTERN_SAVE_LINK))
			continue;
		if (!is_program || at - entry >= OWN_PROLOGUE_BYTES)
			return false;
		reach *= 2;
	}
	return address - entry <= reach;
}

/* A process ends by passing main's result to exit, and a thread by a system call. */
static void look_for_root(struct code *code, isa_word address, u32 call, struct site *site)
{
	u32 follows = 0;

	for (u32 ahead = 0; ahead <= EXIT_WITHIN_BYTES; ahead += code_alignment(code))
		follows |= code_matches(code, address + ahead,
					PATTERN_EXIT_THREAD |
						(ahead >= 4 && ahead <= 8 ? PATTERN_CALL : 0));
	if (call & PATTERN_INDIRECT_CALL && follows)
		site->flags |= SITE_MAY_BE_ROOT;
	if (ENABLED(UNWIND_CODE) &&
	    (follows & PATTERN_EXIT_THREAD || is_in_entry_code(code, address)))
		site->kind = RULE_OUTERMOST;
}

/* A chain of frame pointers ends in glibc's callers of main and of threads, which keep none. */
static bool leads_to_exit_loop(struct code *code, isa_word address)
{
	u32 loop = ENABLED(UNWIND_X86) ? code->isa->exit_loop : 0;

	for (u32 ahead = 0; loop && ahead < EXIT_LOOP_WITHIN_BYTES; ahead++)
		if (code_word(code, address + ahead) == loop)
			return true;
	return false;
}

static void rule_from_record(const struct isa *isa, struct rule *rule)
{
	struct value frame = value_of(SLOT_FP);

	rule->sp_extra = 0;
	rule->caller[SLOT_FP] = value_at(frame, 0);
	rule->caller[SLOT_PC] = value_at(frame, isa->word_bytes);
	rule->caller[SLOT_SP] = value_plus(frame, 2 * isa->word_bytes);
	rule->caller[SLOT_AUX] = rule->caller[SLOT_LINK] = VALUE_UNKNOWN;
}

void site_prefer_record(const struct isa *isa, struct rule *rule)
{
	struct value saved = rule->caller[SLOT_FP];

	if (!isa_has_link(isa) && rule->caller[SLOT_SP].base == SLOT_SP && saved.loaded &&
	    saved.base == SLOT_FP && !saved.offset)
		rule_from_record(isa, rule);
}

/* Without a link register, only its symbol tells a function that just jumps on from a switch. */
static bool is_lone_jump(struct code *code, isa_word address)
{
	struct machine machine = { .isa = code->isa, .pc = address };
	struct symbol_table table;
	struct elf_symbol symbol;

	if (isa_has_link(code->isa) || !machine_decode(&machine, code) ||
	    machine.flow != FLOW_INDIRECT || !symbols_open(&table, code->elf, SHT_SYMTAB))
		return false;
	while (symbols_next_code(&table, &symbol))
		if (symbol.start == address && symbol.size == machine.bytes)
			return true;
	return false;
}

static enum rule_kind infer(struct site_finder *finder, isa_word address, bool is_caller,
			    struct rule *rule)
{
	struct code *code = &finder->code;
	bool found;

	if (!code_is_aligned(code, address))
		return RULE_NONE;
	if (!ENABLED(UNWIND_CODE))
		return isa_is_arm(code->isa) && arm_frame_rule(code, address, is_caller, rule)
			       ? RULE_INFERRED
			       : RULE_NONE;
	found = analyse_code(&finder->analysis, code, address, is_caller, rule);
	/* Just after ARM code, the start of a Thumb function can be taken for more of it. */
	if (!found && !is_caller && isa_is_arm(code->isa) && !code->thumb) {
		code->thumb = true;
		found = analyse_code(&finder->analysis, code, address, is_caller, rule);
	}
	if (ENABLED(UNWIND_X86) && !found && !is_caller && is_lone_jump(code, address)) {
		rule_frameless(rule, code->isa);
		found = true;
	}
	if (found)
		site_prefer_record(code->isa, rule);
	return found ? RULE_INFERRED : RULE_NONE;
}

static enum rule_kind read_exidx(const struct code *code, isa_word address, struct rule *rule)
{
	struct exidx_entry entry;

	if (!ENABLED(UNWIND_TABLE) || !isa_is_arm(code->isa) ||
	    !elf_find_exidx(code->elf, address, &entry))
		return RULE_NONE;
	return exidx_rule(code->isa, &entry, rule);
}

static bool is_usable(enum rule_kind kind, const struct rule *rule, bool is_caller)
{
	return kind == RULE_OUTERMOST ||
	       (kind != RULE_NONE && !(is_caller && value_is(rule->caller[SLOT_PC], SLOT_LINK)));
}

static void find_rule(struct site_finder *finder, struct elf_file *elf, isa_word address,
		      bool is_caller, struct site *site)
{
	const struct isa *isa = finder->code.isa;
	enum rule_kind kind = RULE_NONE;
	struct rule *rule = &site->rule;
	struct cfi_entry entry;

	if (ENABLED(UNWIND_TABLE) && finder->use_tables &&
	    elf_find_cfi(elf, address - is_caller, &entry)) {
		kind = cfi_rule(isa, &entry, address - is_caller, rule);
		finder->used_debug_frame = entry.is_from_debug_frame;
	}
	if (!is_usable(kind, rule, is_caller)) {
		if (site->kind == RULE_OUTERMOST)
			return;
		/* ARM's index is right at calls, but not at every instruction. */
		kind = is_caller && finder->use_tables
			       ? read_exidx(&finder->code, address - 1, rule)
			       : RULE_NONE;
	}
	if (!is_usable(kind, rule, is_caller))
		kind = infer(finder, address, is_caller, rule);
	if (kind == RULE_NONE && !is_caller && finder->use_tables)
		kind = read_exidx(&finder->code, address, rule);
	site->kind = is_usable(kind, rule, is_caller) ? kind : RULE_NONE;
}

void site_assume_frame_pointer(const struct isa *isa, struct site *site)
{
	rule_from_record(isa, &site->rule);
	site->kind = RULE_INFERRED;
	site->flags |= SITE_KEEPS_RECORD | SITE_GUESSED;
}

void site_look_for_record(const struct isa *isa, struct site *site)
{
	const struct value *caller = site->rule.caller;
	struct value frame = caller[SLOT_FP], pc = caller[SLOT_PC];

	if (!isa_has_frame_chain(isa) || site->kind == RULE_NONE || site->kind >= RULE_SIGNAL ||
	    !frame.loaded || !pc.loaded)
		return;
	/* Tables for x86 base a frame on its pointer whenever there is one. */
	if (site->kind == RULE_STATED && !isa_has_link(isa)
		    ? caller[SLOT_SP].base == SLOT_FP
		    : frame.base == pc.base && frame.offset + isa->word_bytes == pc.offset)
		site->flags |= SITE_KEEPS_RECORD;
}

void site_find(struct site_finder *finder, const struct isa *isa, struct elf_file *elf,
	       isa_word offset, bool is_caller, struct site *site)
{
	struct code *code = &finder->code;
	bool is_arm = isa_is_arm(isa), thumb = is_arm && offset & 1;
	u32 call = 0;
	isa_word address;
	u64 linked;

	*site = (struct site){ .kind = RULE_NONE };
	if (!elf || elf->machine != isa->elf_machine || elf->is_64 != isa_is_64(isa)) {
		site->flags = SITE_UNREAD;
		return;
	}
	if (!elf_offset_to_address(elf, offset - thumb - is_caller, &linked)) {
		site->flags = SITE_NO_CALL;
		return;
	}
	address = (isa_word)linked + is_caller;
	code_open(code, isa, elf, thumb);
	if (ENABLED(FAST_SAMPLE_PATH) && finder->file) {
		code->kept = finder->kept;
		code->file = finder->file;
	}
	if (is_arm && !is_caller && !thumb)
		code->thumb = code_looks_like_thumb(code, address);
	if (ENABLED(UNWIND_CODE) && find_trampoline(code, address, site))
		return;
	if (is_caller) {
		call = code_is_aligned(code, address) ? code_matches(code, address, ANY_CALL) : 0;
		if (call)
			look_for_root(code, address, call, site);
		else if (ENABLED(UNWIND_CODE) && find_coroutine_end(code, address, site))
			return;
	} else if (ENABLED(UNWIND_CODE) && elf->entry &&
		   address - (elf->entry & ~(u64)is_arm) < SHORTEST_ENTRY_BYTES) {
		site->kind = RULE_OUTERMOST;
	}
	find_rule(finder, elf, address, is_caller, site);
	if (site->kind == RULE_SIGNAL)
		site->flags = SITE_TRAMPOLINE;
	else if (is_caller && !call && site->kind != RULE_OUTERMOST)
		site->flags = SITE_NO_CALL;
	else if (site->kind == RULE_STATED)
		site->flags = call & PATTERN_INDIRECT_CALL && leads_to_exit_loop(code, address)
				      ? SITE_MAY_BE_ROOT
				      : 0;
	else if (site->kind == RULE_NONE && finder->use_frame_pointer && !site->flags &&
		 isa_has_frame_chain(isa))
		site_assume_frame_pointer(isa, site);
	site_look_for_record(isa, site);
	if (ENABLED(UNWIND_FIBRES))
		look_for_stack_switch(finder, address, is_caller, site);
}
