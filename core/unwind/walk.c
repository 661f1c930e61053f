/* Follows rules through the copied stack. */

#include "core/image/memory.h"
#include "core/unwind/walk_private.h"

#define MAX_SIGNAL_FRAME_BYTES (64U << 10)
#define MAX_FRAME_BYTES (64U << 20) /* a walk that strays lands anywhere; a frame ends sooner */
#define MAX_ROUGHNESS 1024          /* what a callee may have added to its caller's frame */
#define SMALLEST_PAGE 4096
#define PREFETCHED_BYTES 1024 /* past the end of a shorter copy, that does no harm */
#define CACHE_LINE_BYTES 64

static isa_word word_mask(const struct walk *walk)
{
	return isa_is_64(walk->isa) ? ~(isa_word)0 : UINT32_MAX;
}

static OUT_OF_LINE void index_registers(struct walker *walker, u64 mask)
{
	for (u32 each = 0, index = 0; each < ARRAY_LEN(walker->index_of); each++) {
		walker->index_of[each] = (u8)index;
		index += mask >> each & 1;
	}
	walker->indexed_mask = mask;
}

bool walk_sampled_register(const struct walk *walk, u32 number, isa_word *value)
{
	struct walker *walker = walk->walker;
	u64 mask = walk->sample->register_mask;
	u32 index;

	if (number == NO_REGISTER || !(mask >> number & 1))
		return false;
	if (ENABLED(FAST_SAMPLE_PATH) && walker->indexed_mask != mask)
		index_registers(walker, mask);
	index = ENABLED(FAST_SAMPLE_PATH)
			? walker->index_of[number]
			: (u32)__builtin_popcountll(mask & ((1ULL << number) - 1));
	*value = (isa_word)walk->sample->registers[index] & word_mask(walk);
	return true;
}

/* Most samples have the same registers as the one before, in the same places. */
static bool load_as_before(struct walk *walk)
{
	const struct walker *walker = walk->walker;
	const u64 *values = walk->sample->registers;
	isa_word mask;

	if (!walk->isa || !values || walker->loaded.isa != walk->isa ||
	    walker->loaded.mask != walk->sample->register_mask)
		return false;
	mask = word_mask(walk);
	for (u32 slot = 0; slot < SLOTS; slot++)
		if (walker->loaded.known >> slot & 1)
			walk->banks[0][slot] = (isa_word)values[walker->loaded.index[slot]] & mask;
	walk->known = walker->loaded.known;
	return true;
}

static OUT_OF_LINE void load_slots(struct walk *walk)
{
	struct walker *walker = walk->walker;

	for (u32 slot = 0; walk->isa && walk->sample->registers && slot < SLOTS; slot++) {
		u32 number = walk->isa->perf_register[slot];

		if (!walk_sampled_register(walk, number, &walk->registers[slot]))
			continue;
		walk->known |= 1U << slot;
		if (ENABLED(FAST_SAMPLE_PATH)) {
			walker->loaded.isa = walk->isa;
			walker->loaded.mask = walk->sample->register_mask;
			walker->loaded.known = (u8)walk->known;
			walker->loaded.index[slot] = walker->index_of[number];
		}
	}
}

static bool load_registers(struct walk *walk)
{
	walk->registers = walk->banks[0];
	walk->spare = walk->banks[1];
	if (!ENABLED(FAST_SAMPLE_PATH) || !load_as_before(walk))
		load_slots(walk);
	/* Before Linux 5.8, arm64 gives the pc of a 32-bit task only as its own. */
	if (walk->known && isa_is_arm(walk->isa) && !walk->registers[SLOT_PC])
		walk_sampled_register(walk, ARM64_PC, &walk->registers[SLOT_PC]);
	if (ENABLED(WAITS) && walk->isa && walk->sample->peeked_sp) {
		walk->registers[SLOT_SP] = (isa_word)walk->sample->peeked_sp;
		walk->registers[SLOT_PC] = (isa_word)walk->sample->ip;
		walk->known = 1U << SLOT_SP | 1U << SLOT_PC;
	}
	walk->stack_start = walk->registers[SLOT_SP];
	walk->first_frame_pointer = walk->registers[SLOT_FP];
	return walk->stack_start && walk->registers[SLOT_PC];
}

/* A caller can base its frame on such a register only if its callee leaves it alone. */
static void load_scratch(struct walk *walk, u32 number, u32 depth)
{
	const struct isa *isa = walk->isa;

	if (depth <= (number < isa->first_preserved) &&
	    walk_sampled_register(walk, isa->scratch_register[number],
				  &walk->registers[BASE_SCRATCH]))
		walk->known |= 1U << BASE_SCRATCH;
}

static bool read_stack(struct walk *walk, isa_word address, isa_word *word)
{
	isa_word at = address - walk->stack_start;

	if (walk_peek(walk, address, word))
		return true;
	walk->wanted = at;
	if (!walk->sample->stack_bytes || walk->left_signal_stack)
		walk->trouble = CUT_NO_ACCESS;
	else
		walk->trouble = at < MAX_FRAME_BYTES ? CUT_STACK_COPY : CUT_BAD_CALLER;
	return false;
}

/* Tables go on naming a register's place after an epilogue has restored it. */
static bool is_restored(const struct walk *walk, u32 slot, struct value value, isa_word place)
{
	return slot > SLOT_PC &&
	       (place < walk->registers[SLOT_SP] ||
		(ENABLED(UNWIND_TABLE) && value.base == SLOT_FP && place >= walk->spare[SLOT_SP]));
}

/*
 * Turns the registers into the caller's. It runs for every frame, and x86's block copies start
 * slowly, so the two banks change places.
 */
static bool step(struct walk *walk, const struct site *site, bool is_caller)
{
	isa_word *own = walk->registers, *caller = walk->spare, sp = own[SLOT_SP];
	isa_word mask = word_mask(walk);
	u32 had = walk->known, known = 0;

	walk->trouble = CUT_NO_RULE;
	walk->wanted = 0;
	if (site->kind == RULE_NONE)
		return false;
	for (u32 slot = 0; slot < SLOTS; slot++) {
		struct value value = site->rule.caller[slot];
		isa_word *word = &caller[slot];
		bool found = had >> value.base & 1;

		*word = found ? (own[value.base] + (isa_word)value.offset) & mask : 0;
		if (found && value.loaded && is_restored(walk, slot, value, *word)) {
			*word = own[slot];
			found = had >> slot & 1;
		} else if (found && value.loaded) {
			found = read_stack(walk, *word, word);
			if (ENABLED(UNWIND_TABLE) && slot == SLOT_SP)
				*word += site->rule.sp_extra;
		}
		if (found)
			known |= 1U << slot;
		else if (slot <= SLOT_PC)
			return false;
		if (slot == SLOT_SP) {
			own[BASE_CALLER_SP] = *word;
			had |= 1U << BASE_CALLER_SP;
		}
	}
	walk->trouble = CUT_BAD_CALLER;
	if (site->kind == RULE_SIGNAL)
		walk->left_signal_stack |= caller[SLOT_SP] - sp > MAX_SIGNAL_FRAME_BYTES;
	else if (caller[SLOT_SP] < sp + is_caller)
		return false;
	walk->registers = caller;
	walk->spare = own;
	walk->known = known;
	return true;
}

/*
 * An interpreter's frame may have grown into its caller's, so a generated caller's own rule would
 * start from the wrong place. Its frame pointer serves, if it lies about where the rule expects.
 */
static const struct site *allow_for_roughness(const struct walk *walk, const struct site *site,
					      struct site *room)
{
	isa_word expected = walk->registers[SLOT_SP] + (isa_word)site->rule.caller[SLOT_FP].offset;

	if (!(site->flags & SITE_KEEPS_RECORD) || walk->registers[SLOT_FP] == expected)
		return site;
	*room = (struct site){ .kind = RULE_NONE };
	if (walk->registers[SLOT_FP] - expected <= MAX_ROUGHNESS)
		site_assume_frame_pointer(walk->isa, room);
	return room;
}

/* The kernel's copy stops at a page that is not mapped in. Reading one maps it, for later samples. */
static void bridge_untouched_pages(const struct walk *walk)
{
	u8 byte;

	if (walk->sample->stack_is_partial || walk->wanted >= MOST_STACK_COPY)
		return;
	for (isa_word at = walk->sample->stack_bytes; at < walk->wanted; at += SMALLEST_PAGE)
		if (!image_read_memory(walk->last_image, walk->sample->pid, walk->stack_start + at,
				       &byte, 1))
			break;
}

static bool is_firm(u32 kind, u32 flags)
{
	return kind != RULE_NONE && !(flags & SITE_GUESSED);
}

/* Whether the frame whose rule has failed is the first of its stack. */
static bool is_root(struct walk *walk, u32 kind, u32 flags, bool is_caller)
{
	const struct sample *sample = walk->sample;
	bool is_past_copy = walk->trouble == CUT_STACK_COPY;

	if (flags & SITE_MAY_BE_ROOT &&
	    (flags & SITE_GUESSED || (is_past_copy && !sample->stack_is_partial)))
		return true;
	if (!ENABLED(UNWIND_FIBRES) || walk->trouble > CUT_STACK_COPY ||
	    flags & (SITE_UNREAD | SITE_OWN_STACK))
		return false;
	/* With no chain to go on by, the search below could not change the outcome. */
	if (flags & SITE_MAY_BE_ROOT && walk->trouble == CUT_NO_RULE && !walk->chain)
		return true;
	/* A call would have touched the page that the return address belongs in. */
	if (is_firm(kind, flags))
		return is_past_copy && !sample->stack_is_partial &&
		       walk->wanted - sample->stack_bytes < 2U * walk->isa->word_bytes;
	return is_caller && walk_is_at_stack_top(walk, walk->registers[SLOT_SP]);
}

static u32 end_without_caller(struct walk *walk, const struct site *site, bool is_caller)
{
	struct site last = *site;
	u32 ending = walk->trouble;

	if (is_root(walk, last.kind, last.flags, is_caller))
		return STACK_IS_WHOLE;
	if (ENABLED(FEATURE_STACK_FIT) && ending == CUT_STACK_COPY &&
	    is_firm(last.kind, last.flags))
		bridge_untouched_pages(walk);
	if (last.flags & SITE_MAY_BE_ROOT && ending <= CUT_BAD_CALLER && last.kind != RULE_NONE)
		return STACK_IS_WHOLE;
	if (ending != CUT_BAD_CALLER || walk->wanted)
		ending = walk_change_to_chain(walk, &last, ending);
	/* No frame was found beyond, so this one is the start of its stack after all. */
	return ending == CUT_NO_RULE && walk->last_flags & (SITE_MAY_BE_ROOT | SITE_OWN_STACK)
		       ? STACK_IS_WHOLE
		       : ending;
}

/* A rule has given a return address that is none. A fibre's first function was never called. */
static u32 end_at_false_caller(struct walk *walk, u32 kind, u32 flags, bool is_caller)
{
	if (walk->trouble != CUT_BAD_CALLER)
		return walk->trouble;
	if (flags & SITE_MAY_BE_ROOT)
		return STACK_IS_WHOLE;
	if (!ENABLED(UNWIND_FIBRES) || kind == RULE_SIGNAL ||
	    flags & (SITE_UNREAD | SITE_GENERATED))
		return CUT_BAD_CALLER;
	/* An address in code was planted there, for the function to return to. */
	if (is_caller && kind == RULE_STATED && walk->mapping)
		return STACK_IS_WHOLE;
	return (is_caller || is_firm(kind, flags)) &&
			       walk_is_at_stack_top(walk, walk->registers[SLOT_SP])
		       ? STACK_IS_WHOLE
		       : CUT_BAD_CALLER;
}

/*
 * A system call's number goes in r7, Thumb's frame pointer, which musl keeps in ip meanwhile. This
 * follows the step out of the leaf, whose own registers are then the spare ones.
 */
static void recover_r7(struct walk *walk)
{
	isa_word ip;

	if (walk->known >> SLOT_AUX & 1 || walk->spare[SLOT_AUX] >= SMALLEST_PAGE ||
	    !walk_sampled_register(walk, ARM_IP, &ip) ||
	    ip - walk->registers[SLOT_SP] >= MAX_FRAME_BYTES)
		return;
	walk->registers[SLOT_AUX] = ip;
	walk->known |= 1U << SLOT_AUX;
}

/* A C++ runtime ends a throw by a jump to a landing pad, which its table names as the caller. */
static bool jumps_to_landing_pad(struct walk *walk, const struct site *site)
{
	return isa_scratch_count(walk->isa) && value_is(site->rule.caller[SLOT_PC], BASE_SCRATCH) &&
	       !walk_is_return_address(walk, walk->registers[SLOT_PC]);
}

static u32 follow_rules(struct walk *walk, const struct site *site)
{
	bool is_caller = false, sp_is_rough = false;
	struct site room;

	for (u32 depth = 0; site->kind != RULE_OUTERMOST; depth++) {
		u32 kind, flags;
		bool returns;
		isa_word pc;

		if (ENABLED(FAST_SAMPLE_PATH) && site->rule.is_plain) {
			u32 passed = walk_pass_plain_frames(walk, &site, depth);

			depth += passed;
			is_caller |= passed > 0;
			sp_is_rough &= !passed;
			if (site->kind == RULE_OUTERMOST)
				break;
		}
		if (ENABLED(FEATURE_DEX)) {
			walk->walker->trail->frames[depth] =
				(struct passed_frame){ walk->registers[SLOT_PC],
						       walk->registers[SLOT_SP] };
			if (site->rule.dex_register && site->kind == RULE_STATED)
				walk_name_interpreted(walk, site->rule.dex_register - 1U, depth);
		}
		if (ENABLED(UNWIND_GENERATED) && sp_is_rough && site->flags & SITE_GENERATED)
			site = allow_for_roughness(walk, site, &room);
		if (isa_scratch_count(walk->isa) && rule_uses_scratch(&site->rule))
			load_scratch(walk, site->rule.scratch, depth);
		if (ENABLED(WAITS) && walk->sample->peeked_sp)
			site = walk_recover(walk, site, is_caller, &room);
		if (!step(walk, site, is_caller))
			return end_without_caller(walk, site, is_caller);
		if (ENABLED(UNWIND_TABLE) && !depth && isa_is_arm(walk->isa) &&
		    walk->sample->registers)
			recover_r7(walk);
		kind = site->kind;
		flags = site->flags;
		pc = walk->registers[SLOT_PC];
		/* Entry code clears the link register and the frame pointer. */
		if (!pc && (kind == RULE_STATED ? is_caller || !ENABLED(UNWIND_FIBRES)
						: !walk->registers[SLOT_FP]))
			break;
		returns = kind != RULE_SIGNAL && !jumps_to_landing_pad(walk, site);
		site = walk_add_frame(walk, pc, returns);
		if (!site)
			return end_at_false_caller(walk, kind, flags, is_caller);
		is_caller = returns;
		sp_is_rough = flags & SITE_GUESSED;
	}
	return STACK_IS_WHOLE;
}

static u32 walk_from_leaf(struct walk *walk, const u64 *chain, u32 chain_length)
{
	const struct sample *sample = walk->sample;
	const struct isa *isa = walk->isa;
	struct frame_list *frames = walk->frames;
	bool has_registers = load_registers(walk);
	u64 pc = sample->in_kernel ? 0 : sample->ip;
	u32 leaf = frames->count;
	const struct site *site;

	if (has_registers)
		pc = walk->registers[SLOT_PC];
	else
		walk->known = 0;
	/* Where frames have no fixed layout, the kernel's chain is the last resort. */
	if (chain_length && (!has_registers || isa_has_frame_chain(isa))) {
		/* Old ARM kernels leave the PC out of it. */
		walk->chain = chain + (!pc || *chain == pc || !isa || !isa_is_arm(isa));
		walk->chain_end = chain + chain_length;
		pc = pc ? pc : *chain;
	}
	if (!pc)
		return STACK_IS_WHOLE; /* a kernel thread */
	site = walk_add_frame(walk, pc, false);
	if (!site || (!sample->in_kernel && pc != sample->ip)) {
		frames->count = leaf + 1;
		frames->at[leaf] =
			frame_in_process(walk->walker->profile, walk->process,
					 sample->in_kernel ? pc : sample->ip, sample->time_ns);
	}
	if (!site)
		return walk->trouble == CUT_BAD_CALLER ? CUT_NO_RULE : walk->trouble;
	if (has_registers)
		return follow_rules(walk, site);
	return walk->chain ? walk_follow_chain(walk, site) : CUT_NO_ACCESS;
}

static u32 reach_of(const struct walk *walk, u32 ending)
{
	isa_word passed = walk->registers[SLOT_SP] - walk->stack_start;

	/* What the chain has completed needed no copy. */
	if (ending == STACK_IS_WHOLE && walk->has_changed_to_chain)
		return 0;
	if (ending != STACK_IS_WHOLE && walk->wanted && walk->wanted < MOST_STACK_COPY)
		return (u32)walk->wanted + walk->isa->word_bytes;
	return (u32)MIN(passed, walk->sample->stack_bytes);
}

struct walk_end walk_user_stack(struct walker *walker, const struct isa *isa,
				struct process *process, const struct sample *sample,
				const u64 *chain, u32 chain_length, struct frame_list *frames)
{
	struct walk walk = { walker, isa, process, sample, frames };
	u32 ending;

	/* Another CPU wrote the copy, and each step would wait for its part in turn. */
	if (ENABLED(FAST_SAMPLE_PATH) && sample->stack_bytes)
		for (uintptr_t at = 0; at < PREFETCHED_BYTES; at += CACHE_LINE_BYTES)
			__builtin_prefetch((const void *)((uintptr_t)sample->stack + at));
	walker->walks++;
	ending = walk_from_leaf(&walk, chain, chain_length);
	return (struct walk_end){ ending, ENABLED(FEATURE_STACK_FIT) ? reach_of(&walk, ending) : 0,
				  walk.last_image, walk.wanted >= MOST_STACK_COPY,
				  walk.last_flags & SITE_UNREAD };
}
