/* From an address in a process to its frame and its site, by way of the walker's cache. */

#include "core/image/generated/runtime.h"
#include "core/unwind/cfi.h"
#include "core/unwind/walk_private.h"

#define OFFSET_BITS 36         /* in a cache key */
#define ARM_HELPERS 0xffff0000 /* the kernel's page of leaf functions, which has no ELF file */
#define MISSES_IN_A_HURRY 1
#define FRAMES_IN_A_HURRY 64
#define GENERATED_RULE_WALKS 256 /* after so many, the code is read again */

void walker_forget_frames(struct walker *walker)
{
	for (u32 i = 0; i < CACHED_SITES; i++)
		if (walker->cache[i].key)
			walker->cache[i].frame = NONE;
}

u32 frame_in_process(struct profile *profile, struct process *process, u64 address, u64 time_ns)
{
	const struct mapping *mapping = process ? process_mapping(process, address) : NULL;

	if (!mapping)
		return profile_frame(profile, profile_plain_image(profile, IMAGE_UNKNOWN, ""), 0);
	return process_frame(process, mapping, address, time_ns);
}

static bool change_mapping(struct walk *walk, u64 address)
{
	const struct mapping *mapping =
		walk->process ? process_mapping(walk->process, address) : NULL;

	walk->mapping = mapping;
	if (mapping)
		walk->image_key = (image_serial(mapping->image) + 1ULL) << (OFFSET_BITS + 1);
	return mapping;
}

static inline bool find_mapping(struct walk *walk, u64 address)
{
	const struct mapping *mapping = walk->mapping;

	return (mapping && address >= mapping->start && address < mapping->end) ||
	       change_mapping(walk, address);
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

/* Compilers that run in the process mostly keep frame pointers; for a file that is only a guess. */
static void guess_rule(const struct walk *walk, bool is_generated, struct site *site)
{
	const struct site_finder *finder = &walk->walker->finder;

	if (site->flags & SITE_UNREAD && isa_has_frame_chain(walk->isa) &&
	    finder->use_frame_pointer && (is_generated || !finder->use_tables))
		site_assume_frame_pointer(walk->isa, site);
}

static bool read_runtime_tables(struct walk *walk, u64 address, bool is_caller, struct site *site)
{
	struct runtime *runtime =
		walk->walker->finder.use_tables ? process_runtime(walk->process) : NULL;
	u64 inside = (isa_is_arm(walk->isa) ? address & ~1ULL : address) - is_caller;
	struct elf_file *elf =
		runtime ? runtime_tables(runtime, inside, walk->sample->time_ns) : NULL;
	struct site found = { .flags = SITE_GENERATED };
	struct cfi_entry entry;

	if (elf && elf_find_cfi(elf, inside, &entry))
		found.kind = cfi_rule(walk->isa, &entry, inside, &found.rule);
	if (found.kind == RULE_STATED)
		*site = found;
	return found.kind == RULE_STATED;
}

/* A process that has ended leaves the site as it was. */
static void read_generated(struct walk *walk, u64 address, bool is_caller,
			   struct cached_site *cached)
{
	if (ENABLED(UNWIND_GENERATED) &&
	    !(ENABLED(FEATURE_GDB_JIT) &&
	      read_runtime_tables(walk, address, is_caller, &cached->site)))
		site_find_generated(&walk->walker->finder, walk->isa, walk->mapping,
				    walk->sample->pid, (isa_word)address, is_caller, &cached->site);
	guess_rule(walk, true, &cached->site);
	cached->site.read_at = walk->walker->walks;
}

static void fill_site(struct walk *walk, u64 address, bool is_caller, struct cached_site *cached)
{
	struct site_finder *finder = &walk->walker->finder;
	struct site *site = &cached->site;
	const struct profile *profile = walk->walker->profile;
	struct image *image = walk->mapping->image;
	u32 id = image_id(image, walk->sample->pid);
	struct elf_file *elf;

	*site = (struct site){ .flags = SITE_UNREAD };
	if (!walk->isa)
		return;
	elf = image_elf(image, walk->sample->pid);
	if (ENABLED(FAST_SAMPLE_PATH))
		finder->file = image_serial(image) + 1;
	do
		site_find(finder, walk->isa, elf, (isa_word)(address + walk->mapping->bias),
			  is_caller, site);
	while (ENABLED(UNWIND_TABLE) && finder->use_tables && site->kind <= RULE_INFERRED &&
	       image_add_debug_file(image));
	if (!(site->flags & SITE_UNREAD))
		return;
	if (id != NONE && profile->images.at[id].key.kind == IMAGE_ANON)
		read_generated(walk, address, is_caller, cached);
	else
		guess_rule(walk, false, site);
	if (isa_is_arm(walk->isa) && address >= ARM_HELPERS) {
		rule_frameless(&site->rule, walk->isa);
		site->kind = RULE_INFERRED;
	}
}

/* The most recently added of a set comes first. */
static struct cached_site *add_site(struct walk *walk, struct cached_site *set, u64 key,
				    u64 address, bool is_caller)
{
	struct site *site = &set->site;

	if (walk->sample->hurry && walk->misses++ >= MISSES_IN_A_HURRY)
		return NULL;
	set[1] = set[0];
	set->key = key;
	set->frame = NONE;
	fill_site(walk, address, is_caller, set);
	site->rule.is_plain = false;
	if (ENABLED(FAST_SAMPLE_PATH) &&
	    (site->kind == RULE_STATED || site->kind == RULE_INFERRED) &&
	    !(site->flags & (SITE_GUESSED | SITE_GENERATED | SITE_UNREAD)))
		rule_make_plain(&site->rule, walk->isa);
	return set;
}

static inline u64 key_of(u64 image_key, u64 offset, bool is_caller)
{
	return image_key | (offset & ((1ULL << OFFSET_BITS) - 1)) << 1 | is_caller;
}

static inline struct cached_site *set_of(struct cached_site *cache, u64 key)
{
	const u32 sets = CACHED_SITES / CACHE_WAYS;
	size_t hash = sizeof(size_t) == sizeof(key) ? (size_t)(key * 0x9e3779b97f4a7c15ULL)
						    : ((u32)key + (u32)(key >> 32)) * 0x9e3779b1U;

	return &cache[hash / (SIZE_MAX / sets + 1) * CACHE_WAYS];
}

static inline struct cached_site *find_site(struct walk *walk, u64 address, bool is_caller)
{
	u64 key = key_of(walk->image_key, address + walk->mapping->bias, is_caller);
	struct cached_site *set = set_of(walk->walker->cache, key);

	for (struct cached_site *each = set; each < set + CACHE_WAYS; each++) {
		if (each->key != key)
			continue;
		if (ENABLED(UNWIND_GENERATED) && each->site.flags & SITE_GENERATED &&
		    (u16)(walk->walker->walks - each->site.read_at) > GENERATED_RULE_WALKS &&
		    !walk->sample->hurry)
			read_generated(walk, address, is_caller, each);
		return each;
	}
	return add_site(walk, set, key, address, is_caller);
}

static const struct site *fail(struct walk *walk, enum cut_reason reason)
{
	walk->trouble = reason;
	return NULL;
}

const struct site *walk_add_frame(struct walk *walk, u64 address, bool is_caller)
{
	struct frame_list *frames = walk->frames;
	struct cached_site *cached;

	if (frames->count >= MAX_WALKED_DEPTH)
		return fail(walk, CUT_DEPTH);
	if (!find_mapping(walk, address - is_caller) && !find_signed_mapping(walk, &address))
		return fail(walk, CUT_BAD_CALLER);
	cached = find_site(walk, address, is_caller);
	if (!cached || (walk->sample->hurry && frames->count >= FRAMES_IN_A_HURRY))
		return fail(walk, CUT_PRESSURE);
	if (is_caller && cached->site.flags & SITE_NO_CALL)
		return fail(walk, CUT_BAD_CALLER);
	if (cached->frame == NONE ||
	    (ENABLED(FEATURE_JIT) && image_may_be_generated(walk->mapping->image))) {
		if (walk->isa && isa_is_arm(walk->isa))
			address &= ~1ULL;
		address -= is_caller && !(cached->site.flags & SITE_TRAMPOLINE);
		cached->frame =
			process_frame(walk->process, walk->mapping, address, walk->sample->time_ns);
	}
	frames->at[frames->count++] = cached->frame;
	walk->last_image = walk->mapping->image;
	walk->last_flags = cached->site.flags;
	return &cached->site;
}

/*
 * Most frames go through this loop. Whatever is unusual ends it before anything has changed. A site
 * that follows no call never gets a frame, so the one check serves for both.
 */
static inline __attribute__((always_inline)) u32
pass_frames(struct walk *walk, const struct site **from, u32 depth, bool is_64)
{
	const struct mapping *mapping = walk->mapping;
	const struct site *site = *from;
	struct cached_site *const cache = walk->walker->cache;
	const u8 *const stack = walk->sample->stack;
	const u8 *sp = stack + (walk->registers[SLOT_SP] - walk->stack_start);
	const u8 *const end = stack + walk->sample->stack_bytes;
	const isa_word start = (isa_word)mapping->start + 1,
		       length = (isa_word)(mapping->end - mapping->start);
	const u64 first_key = key_of(walk->image_key, mapping->start + 1 + mapping->bias, true);
	u32 *first = walk->frames->at + walk->frames->count, *next = first;
	const u32 *last =
		walk->frames->at + (walk->sample->hurry ? FRAMES_IN_A_HURRY : MAX_WALKED_DEPTH);

	while (site->rule.is_plain && next < last) {
		const struct value *caller = site->rule.caller;
		const struct cached_site *cached;
		const u8 *above;
		isa_word within;
		u64 key;

		if (caller[SLOT_SP].offset > end - sp)
			break;
		above = sp + caller[SLOT_SP].offset;
		within = word_from(above + caller[SLOT_PC].offset, is_64) - start;
		if (within >= length)
			break;
		key = first_key + 2 * (u64)within;
		cached = set_of(cache, key);
		if ((cached->key != key && (++cached)->key != key) || cached->frame == NONE)
			break;
		if (ENABLED(FEATURE_DEX))
			walk->walker->trail->frames[depth++] =
				(struct passed_frame){ walk->registers[SLOT_PC],
						       walk->stack_start + (isa_word)(sp - stack) };
		for (u32 slot = SLOT_FP; slot <= SLOT_AUX; slot++)
			if (caller[slot].loaded) {
				walk->registers[slot] =
					word_from(above + caller[slot].offset, is_64);
				walk->known |= 1U << slot;
			}
		walk->registers[SLOT_PC] = start + within;
		*next++ = cached->frame;
		site = &cached->site;
		sp = above;
	}
	walk->registers[SLOT_SP] = walk->stack_start + (isa_word)(sp - stack);
	*from = site;
	return (u32)(next - first);
}

OUT_OF_LINE u32 walk_pass_plain_frames(struct walk *walk, const struct site **from, u32 depth)
{
	const struct mapping *mapping = walk->mapping;
	u32 passed;

	if (walk->registers[SLOT_SP] - walk->stack_start >= walk->sample->stack_bytes ||
	    (mapping->end + mapping->bias) >> OFFSET_BITS || image_may_be_generated(mapping->image))
		return 0;
	passed = isa_is_64(walk->isa) ? pass_frames(walk, from, depth, true)
				      : pass_frames(walk, from, depth, false);
	if (!passed)
		return 0;
	walk->registers[SLOT_LINK] = 0;
	walk->known &= ~(1U << SLOT_LINK);
	walk->frames->count += passed;
	walk->last_flags = (*from)->flags;
	return passed;
}

bool walk_is_return_address(struct walk *walk, u64 address)
{
	const struct cached_site *cached;

	if (!find_mapping(walk, address - 1) && !find_signed_mapping(walk, &address))
		return false;
	cached = find_site(walk, address, true);
	return !cached || !(cached->site.flags & SITE_NO_CALL);
}
