#include "core/unwind/walk.h"

#define OFFSET_BITS 36         /* in a cache key */
#define ARM_HELPERS 0xffff0000 /* the kernel's page of leaf functions, which has no ELF file */
#define MISSES_IN_A_HURRY 1
#define FRAMES_IN_A_HURRY 64
#define MAX_SIGNAL_FRAME_BYTES (64U << 10)

struct walk {
	struct walker *walker;
	const struct isa *isa;
	struct process *process;
	const struct sample *sample;
	struct frame_list *frames;

	const struct mapping *mapping; /* of the last frame */
	u64 image_key;
	u32 misses;
	u32 trouble; /* why the last step failed */

	const u64 *chain, *chain_end; /* what is left of the kernel's */
	isa_word stack_start;
	bool left_signal_stack;
	isa_word *registers, *spare;  /* each in `banks` */
	u32 known;                    /* a bit for each register */
	isa_word banks[2][SLOTS + 1]; /* and BASE_CALLER_SP */
};

void walker_forget_frames(struct walker *walker)
{
	for (u32 i = 0; i < CACHED_SITES; i++)
		if (walker->cache[i].key)
			walker->cache[i].frame = NONE;
}

u32 frame_in_process(struct profile *profile, struct process *process, i32 pid, u64 address)
{
	const struct mapping *mapping = process ? process_mapping(process, address) : NULL;

	if (!mapping)
		return profile_frame(profile, profile_plain_image(profile, IMAGE_UNKNOWN, ""), 0);
	return profile_frame(profile, image_id(mapping->image, pid), address + mapping->bias);
}

static bool find_mapping(struct walk *walk, u64 address)
{
	const struct mapping *mapping = walk->mapping;

	if (mapping && address >= mapping->start && address < mapping->end)
		return true;
	mapping = walk->process ? process_mapping(walk->process, address) : NULL;
	walk->mapping = mapping;
	if (mapping)
		walk->image_key = (image_serial(mapping->image) + 1ULL) << (OFFSET_BITS + 1);
	return mapping;
}

/* A signature fills the bits above the address space, whose size the kernel's build chooses. */
static bool find_signed_mapping(struct walk *walk, u64 *address)
{
	static const u8 address_bits[] = { 48, 47, 42, 39, 36 };

	if (!ENABLED(UNWIND_AARCH64) || !walk->isa || !walk->isa->signs_returns)
		return false;
	for (u32 i = 0; i < ARRAY_LEN(address_bits); i++) {
		*address &= (1ULL << address_bits[i]) - 1;
		if (find_mapping(walk, *address - 1))
			return true;
	}
	return false;
}

static void fill_site(struct walk *walk, u64 address, bool is_caller, struct site *site)
{
	struct site_finder *finder = &walk->walker->finder;
	const struct profile *profile = walk->walker->profile;
	struct image *image = walk->mapping->image;
	u32 id = image_id(image, walk->sample->pid);
	struct elf_file *elf;

	*site = (struct site){ .flags = SITE_UNREAD };
	if (!walk->isa)
		return;
	elf = image_elf(image, walk->sample->pid);
	do
		site_find(finder, walk->isa, elf, (isa_word)(address + walk->mapping->bias),
			  is_caller, site);
	while (ENABLED(UNWIND_TABLE) && finder->use_tables && site->kind <= RULE_INFERRED &&
	       image_add_debug_file(image));
	if (!(site->flags & SITE_UNREAD))
		return;
	/* Compilers that run in the process keep frame pointers; for a file that is only a guess. */
	if (isa_has_frame_chain(walk->isa) && finder->use_frame_pointer &&
	    (!finder->use_tables || (id != NONE && profile->images.at[id].key.kind == IMAGE_ANON)))
		site_assume_frame_pointer(walk->isa, site);
	if (isa_is_arm(walk->isa) && address >= ARM_HELPERS) {
		rule_frameless(&site->rule, walk->isa);
		site->kind = RULE_INFERRED;
	}
}

/* Frame pointers alone cost too little to be worth shortening. */
static bool is_hurried(const struct walk *walk)
{
	return ENABLED(UNWIND_CODE) && walk->sample->hurry;
}

/* The most recently added of a set comes first. */
static struct cached_site *find_site(struct walk *walk, u64 address, bool is_caller)
{
	u64 offset = (address + walk->mapping->bias) & ((1ULL << OFFSET_BITS) - 1);
	u64 key = walk->image_key | offset << 1 | is_caller;
	u32 hash = ((u32)key ^ (u32)(key >> 32) * 0x85ebca6bU) * 0x9e3779b1U;
	struct cached_site *set =
		&walk->walker
			 ->cache[(size_t)(hash >> 16) % (CACHED_SITES / CACHE_WAYS) * CACHE_WAYS];

	for (u32 way = 0; way < CACHE_WAYS; way++)
		if (set[way].key == key)
			return &set[way];
	if (is_hurried(walk) && walk->misses++ >= MISSES_IN_A_HURRY)
		return NULL;
	set[1] = set[0];
	set->key = key;
	set->frame = NONE;
	fill_site(walk, address, is_caller, &set->site);
	return set;
}

static const struct site *fail(struct walk *walk, enum cut_reason reason)
{
	walk->trouble = reason;
	return NULL;
}

/* Appends the frame at an address, unless it is no place to return to. Valid until the next. */
static const struct site *add_frame(struct walk *walk, u64 address, bool is_caller)
{
	struct frame_list *frames = walk->frames;
	struct cached_site *cached;

	if (frames->count >= MAX_STACK_DEPTH - 1)
		return fail(walk, CUT_DEPTH);
	if (!find_mapping(walk, address - is_caller) && !find_signed_mapping(walk, &address))
		return fail(walk, CUT_BAD_CALLER);
	cached = find_site(walk, address, is_caller);
	if (!cached || (is_hurried(walk) && frames->count >= FRAMES_IN_A_HURRY))
		return fail(walk, CUT_PRESSURE);
	if (is_caller && cached->site.flags & SITE_NO_CALL)
		return fail(walk, CUT_BAD_CALLER);
	if (cached->frame == NONE) {
		if (walk->isa && isa_is_arm(walk->isa))
			address &= ~1ULL;
		address -= is_caller && !(cached->site.flags & SITE_TRAMPOLINE);
		cached->frame = profile_frame(walk->walker->profile,
					      image_id(walk->mapping->image, walk->sample->pid),
					      address + walk->mapping->bias);
	}
	frames->at[frames->count++] = cached->frame;
	return &cached->site;
}

static isa_word word_mask(const struct walk *walk)
{
	return isa_is_64(walk->isa) ? ~(isa_word)0 : UINT32_MAX;
}

static bool load_registers(struct walk *walk)
{
	const struct sample *sample = walk->sample;
	const u64 *value = walk->isa ? sample->registers : NULL;
	u64 mask = sample->register_mask;

	walk->registers = walk->banks[0];
	walk->spare = walk->banks[1];
	for (u32 number = 0; value && mask; number++, value += mask & 1, mask >>= 1)
		for (u32 slot = 0; mask & 1 && slot < SLOTS; slot++)
			if (walk->isa->perf_register[slot] == number) {
				walk->registers[slot] = (isa_word)*value & word_mask(walk);
				walk->known |= 1U << slot;
			}
	walk->stack_start = walk->registers[SLOT_SP];
	return walk->stack_start && walk->registers[SLOT_PC];
}

static bool read_stack(struct walk *walk, isa_word address, isa_word *word)
{
	const struct sample *sample = walk->sample;
	isa_word at = address - walk->stack_start;
	u32 half;

	if (at >= sample->stack_bytes || sample->stack_bytes - at < walk->isa->word_bytes) {
		/* A walk that strays lands anywhere; a large frame ends not far above. */
		if (!sample->stack_bytes || (ENABLED(UNWIND_CODE) && walk->left_signal_stack))
			walk->trouble = CUT_NO_ACCESS;
		else if (at < 64U << 20)
			walk->trouble = CUT_STACK_COPY;
		else
			walk->trouble = CUT_BAD_CALLER;
		return false;
	}
	if (isa_is_64(walk->isa)) {
		__builtin_memcpy(word, sample->stack + at, sizeof(*word));
	} else {
		__builtin_memcpy(&half, sample->stack + at, sizeof(half));
		*word = half;
	}
	return true;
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
	if (site->kind == RULE_NONE)
		return false;
	for (u32 slot = 0; slot < SLOTS; slot++) {
		struct value value = site->rule.caller[slot];
		isa_word *word = &caller[slot];
		bool found = had >> value.base & 1;

		*word = found ? (own[value.base] + (isa_word)value.offset) & mask : 0;
		if (found && value.loaded && *word < sp && slot > SLOT_PC) {
			/* Tables go on naming a register's place after an epilogue has popped it. */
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
	walk->registers = caller;
	walk->spare = own;
	walk->known = known;
	walk->trouble = CUT_BAD_CALLER;
	if (ENABLED(UNWIND_CODE) && site->kind == RULE_SIGNAL)
		walk->left_signal_stack |= caller[SLOT_SP] - sp > MAX_SIGNAL_FRAME_BYTES;
	return site->kind == RULE_SIGNAL || caller[SLOT_SP] >= sp + is_caller;
}

/* How the stack ends, when the walk cannot get past a frame. */
static u32 ending_at(const struct walk *walk, u32 flags)
{
	bool found_nothing = walk->trouble <= CUT_BAD_CALLER ||
			     (walk->trouble == CUT_STACK_COPY && !walk->sample->stack_is_partial);

	return flags & SITE_MAY_BE_ROOT && found_nothing ? STACK_IS_WHOLE : walk->trouble;
}

static u32 follow_chain(struct walk *walk, const struct site *site)
{
	for (u32 added = 0; site->kind != RULE_OUTERMOST; added++) {
		u32 flags = site->flags;
		/* The chain passes over the caller of a function that keeps no frame pointer. */
		bool has_gap = site->kind == RULE_SIGNAL ||
			       (site->kind != RULE_NONE && isa_has_frame_chain(walk->isa) &&
				walk->known && value_is(site->rule.caller[SLOT_FP], SLOT_FP));

		walk->trouble = CUT_NO_RULE;
		if (walk->chain == walk->chain_end || !*walk->chain || has_gap)
			/* Where the code cannot be read, nothing shows that the chain is short. */
			return flags & SITE_UNREAD && added ? STACK_IS_WHOLE
							    : ending_at(walk, flags);
		site = add_frame(walk, *walk->chain++, true);
		if (!site)
			return ending_at(walk, flags);
		/* A misread frame gives stack addresses, and old stacks can be executable. */
		if (site->flags & ~flags & SITE_UNREAD && !isa_has_frame_chain(walk->isa)) {
			walk->frames->count--;
			return CUT_BAD_CALLER;
		}
	}
	return STACK_IS_WHOLE;
}

/* Goes as far as the copied stack does, keeping the kernel's chain in step to take over there. */
static u32 follow_rules(struct walk *walk, const struct site *site)
{
	for (bool is_caller = false; site->kind != RULE_OUTERMOST;) {
		u32 kind = site->kind, flags = site->flags;
		bool has_chain = isa_has_frame_chain(walk->isa) && walk->chain != walk->chain_end;
		isa_word frame_pointer = walk->registers[SLOT_FP], pc;

		if (!step(walk, site, is_caller))
			return has_chain && walk->trouble != CUT_BAD_CALLER
				       ? follow_chain(walk, site)
				       : ending_at(walk, flags);
		pc = walk->registers[SLOT_PC];
		/* Entry code clears the link register and the frame pointer. */
		if (!pc && (kind == RULE_STATED || !walk->registers[SLOT_FP]))
			break;
		if (has_chain && walk->registers[SLOT_FP] != frame_pointer &&
		    (u32)*walk->chain++ != (u32)pc) /* the chain has no signatures */
			walk->chain = walk->chain_end;
		is_caller = kind != RULE_SIGNAL;
		site = add_frame(walk, pc, is_caller);
		if (!site)
			return ending_at(walk, flags);
	}
	return STACK_IS_WHOLE;
}

u32 walk_user_stack(struct walker *walker, const struct isa *isa, struct process *process,
		    const struct sample *sample, const u64 *chain, u32 chain_length,
		    struct frame_list *frames)
{
	struct walk walk = { walker, isa, process, sample, frames };
	bool has_registers = load_registers(&walk);
	u64 pc = sample->in_kernel ? 0 : sample->ip;
	u32 leaf = frames->count;
	const struct site *site;

	/* Another CPU wrote the copy, and each step would wait for its part in turn. */
	for (u32 at = 0; ENABLED(UNWIND_TABLE) && at < MIN(sample->stack_bytes, 1024); at += 64)
		__builtin_prefetch(sample->stack + at);
	if (has_registers)
		pc = walk.registers[SLOT_PC];
	else
		walk.known = 0;
	/* Where frames have no fixed layout, the kernel's chain is the last resort. */
	if (chain_length && (!has_registers || isa_has_frame_chain(isa))) {
		/* Old ARM kernels leave the PC out of it. */
		walk.chain = chain + (!pc || *chain == pc || !isa || !isa_is_arm(isa));
		walk.chain_end = chain + chain_length;
		pc = pc ? pc : *chain;
	}
	if (!pc)
		return STACK_IS_WHOLE; /* a kernel thread */
	site = add_frame(&walk, pc, false);
	if (!site || (!sample->in_kernel && pc != sample->ip)) {
		frames->count = leaf + 1;
		frames->at[leaf] = frame_in_process(walker->profile, process, sample->pid,
						    sample->in_kernel ? pc : sample->ip);
	}
	if (!site)
		return walk.trouble == CUT_BAD_CALLER ? CUT_NO_RULE : walk.trouble;
	if (has_registers)
		return follow_rules(&walk, site);
	return walk.chain ? follow_chain(&walk, site) : CUT_NO_ACCESS;
}
