#include "core/unwind/unwind.h"

#include <linux/perf_event.h>

#include "core/sys/memory.h"
#include "core/unwind/tally.h"

#define STACK_BYTES 8192
#define LEAF_BYTES 512 /* for the innermost functions, which often keep no frame pointer */

/* What only recordings with stacks need. */
struct stacks {
	const struct isa *isa, *isa_32;
	u32 generation;
	struct cut_tally tally;
	struct copy_limit limit;
	struct stack_use use;
	struct frame_list frames;
	struct interner interner;
	struct walker walker;
};

struct unwinder {
	struct profile *profile;
	struct image_set *images;
	struct stacks *stacks;
};

struct unwinder *unwinder_new(struct profile *profile, struct image_set *images,
			      enum unwind_mode mode, struct err *err)
{
	struct unwinder *unwinder;
	struct stacks *stacks;

	if (mode == UNWIND_TABLE && !ENABLED(UNWIND_TABLE)) {
		err_set(err, "this build lacks CONFIG_UNWIND_TABLE; use --unwind fp");
		return NULL;
	}
	unwinder = sys_alloc(sizeof(*unwinder));
	stacks = unwinder && mode != UNWIND_NONE ? sys_alloc(sizeof(*stacks)) : NULL;
	if (!unwinder || (mode != UNWIND_NONE && !stacks)) {
		sys_free(unwinder);
		err_memory(err);
		return NULL;
	}
	*unwinder = (struct unwinder){ profile, images, stacks };
	if (stacks) {
		stacks->isa = isa_named(profile->run.isa);
		stacks->isa_32 = stacks->isa ? isa_of_elf(stacks->isa->elf_machine_32) : NULL;
		stacks->generation = profile->generation;
		stacks->walker.profile = profile;
		stacks->walker.finder.use_tables = ENABLED(UNWIND_TABLE) && mode != UNWIND_FP;
		stacks->walker.finder.use_frame_pointer = mode != UNWIND_TABLE;
	}
	return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
	sys_free(unwinder->stacks);
	sys_free(unwinder);
}

void unwinder_begin_segment(struct unwinder *unwinder)
{
	if (unwinder->stacks)
		memset(&unwinder->stacks->tally, 0, sizeof(unwinder->stacks->tally));
}

size_t unwinder_bytes(const struct unwinder *unwinder)
{
	return sizeof(*unwinder) + (unwinder->stacks ? sizeof(*unwinder->stacks) : 0);
}

static u64 register_mask(const struct isa *isa)
{
	u64 mask = ENABLED(FEATURE_DEX) && isa ? isa->dex_registers : 0;

	for (u32 slot = 0; isa && slot < SLOTS; slot++)
		if (isa->perf_register[slot] != NO_REGISTER)
			mask |= 1ULL << isa->perf_register[slot];
	for (u32 number = 0; isa && number < isa_scratch_count(isa); number++)
		mask |= 1ULL << isa->scratch_register[number];
	if (ENABLED(UNWIND_TABLE) && isa && isa_is_arm(isa))
		mask |= 1ULL << ARM_IP;
	return mask;
}

static bool rests_on_chain(const struct stacks *stacks)
{
	return !stacks->isa ||
	       (isa_has_frame_chain(stacks->isa) && !stacks->walker.finder.use_tables);
}

struct unwind_needs unwinder_needs(const struct unwinder *unwinder)
{
	const struct stacks *stacks = unwinder->stacks;
	struct unwind_needs needs = { .kernel_chain = stacks, .user_chain = stacks };

	if (!stacks || !stacks->isa)
		return needs;
	needs.rests_on_chain = rests_on_chain(stacks);
	needs.user_chain =
		isa_has_frame_chain(stacks->isa) && stacks->walker.finder.use_frame_pointer;
	needs.register_mask = register_mask(stacks->isa) | register_mask(stacks->isa_32);
	if (!strcmp(unwinder->profile->run.isa, "armv8l")) /* arm64, as a 32-bit system sees it */
		needs.register_mask |= 1ULL << ARM64_PC;
	needs.stack_bytes = needs.rests_on_chain ? LEAF_BYTES : STACK_BYTES;
	return needs;
}

static bool is_marker(u64 entry)
{
	return entry >= (u64)PERF_CONTEXT_MAX;
}

/*
 * Where there is a link register, the kernel's entry code puts the start of another routine in it
 * and jumps, so the outermost address follows no call. `next` is the index of the entry after it.
 */
static bool is_planted(const struct stacks *stacks, const struct sample *sample, u32 next)
{
	return stacks->isa && isa_has_link(stacks->isa) &&
	       (next == sample->chain_length || is_marker(sample->chain[next]));
}

/* Returns how many entries of the chain come before its user frames. */
static u32 add_kernel_frames(struct unwinder *unwinder, const struct sample *sample)
{
	struct frame_list *frames = &unwinder->stacks->frames;
	bool is_first = true;
	u32 used = 0;

	if (sample->in_kernel)
		frames->at[frames->count++] = image_kernel_frame(unwinder->images, sample->ip);
	while (used < sample->chain_length &&
	       (sample->in_kernel || is_marker(sample->chain[used]))) {
		u64 address = sample->chain[used++];
		bool is_leaf = is_first && address == sample->ip;
		u32 frame;

		if (address == (u64)PERF_CONTEXT_USER)
			break;
		if (is_marker(address))
			continue;
		is_first = false;
		if (is_leaf || !address || frames->count >= MAX_STACK_DEPTH / 2)
			continue;
		frame = image_kernel_frame(unwinder->images,
					   address - !is_planted(unwinder->stacks, sample, used));
		/* A hidden kernel is one frame. */
		if (frame == NONE || unwinder->profile->frames.at[frame].key.offset)
			frames->at[frames->count++] = frame;
	}
	return used;
}

static struct walk_end add_final_chain(struct unwinder *unwinder, struct process *process,
				       const struct sample *sample, u32 used)
{
	struct frame_list *frames = &unwinder->stacks->frames;
	struct walk_end end = { .ending = STACK_IS_WHOLE };
	bool may_repeat_leaf = !sample->in_kernel;

	if (!sample->in_kernel)
		frames->at[frames->count++] =
			frame_in_process(unwinder->profile, process, sample->ip, sample->time_ns);
	for (; used < sample->chain_length && end.ending == STACK_IS_WHOLE; used++) {
		u64 address = sample->chain[used];
		bool is_leaf = may_repeat_leaf && address == sample->ip;

		if (is_marker(address) || !address)
			continue;
		may_repeat_leaf = false;
		if (frames->count >= MAX_WALKED_DEPTH)
			end.ending = CUT_DEPTH;
		else if (!is_leaf && !(process && process_mapping(process, address)))
			end.ending = CUT_BAD_CALLER;
		else if (!is_leaf)
			frames->at[frames->count++] = frame_in_process(unwinder->profile, process,
								       address, sample->time_ns);
	}
	return end;
}

u32 unwind_leaf(struct unwinder *unwinder, struct process *process, const struct sample *sample)
{
	struct profile *profile = unwinder->profile;

	return profile_stack(profile, NONE,
			     sample->in_kernel ? image_kernel_frame(unwinder->images, sample->ip)
					       : frame_in_process(profile, process, sample->ip,
								  sample->time_ns));
}

u32 unwind_sample(struct unwinder *unwinder, struct process *process, const struct sample *sample)
{
	struct profile *profile = unwinder->profile;
	struct stacks *stacks = unwinder->stacks;
	struct frame_list *frames;
	struct walk_end end;
	u32 used;

	if (!stacks || !sample->pid)
		return unwind_leaf(unwinder, process, sample);
	if (stacks->generation != profile->generation) {
		stacks->generation = profile->generation;
		memset(&stacks->interner, 0, sizeof(stacks->interner));
		walker_forget_frames(&stacks->walker);
	}
	frames = &stacks->frames;
	frames->count = 0;
	used = add_kernel_frames(unwinder, sample);
	if (ENABLED(APPLET_IMPORT) && sample->chain_is_final)
		end = add_final_chain(unwinder, process, sample, used);
	else
		end = walk_user_stack(&stacks->walker,
				      sample->is_32_bit ? stacks->isa_32 : stacks->isa, process,
				      sample, sample->chain ? sample->chain + used : NULL,
				      sample->chain_length - used, frames);
	/* With frame pointers, the copy is only for the functions that lack one. */
	if (end.ending == CUT_STACK_COPY && rests_on_chain(stacks))
		end.ending = CUT_NO_RULE;
	cut_tally_add(&stacks->tally, sample, &end, frames->count);
	if (ENABLED(FEATURE_STACK_FIT)) {
		stacks->use.samples++;
		stacks->use.reach = MAX(stacks->use.reach, end.reach);
	}
	if (end.ending != STACK_IS_WHOLE)
		frames->at[frames->count++] = profile_frame(
			profile, profile_plain_image(profile, IMAGE_CUT, ""), end.ending);
	return intern_stack(&stacks->interner, profile, frames);
}

struct stack_use unwinder_take_use(struct unwinder *unwinder)
{
	struct stack_use use = unwinder->stacks->use;

	unwinder->stacks->use = (struct stack_use){ 0 };
	return use;
}

void unwinder_limit_copy(struct unwinder *unwinder, const struct copy_limit *limit)
{
	unwinder->stacks->limit = *limit;
}

void unwinder_judge(const struct unwinder *unwinder, struct findings *findings)
{
	const struct stacks *stacks = unwinder->stacks;
	struct means means;

	if (!stacks)
		return;
	means = (struct means){ stacks->walker.finder.use_tables,
				stacks->isa && isa_has_frame_chain(stacks->isa), stacks->limit };
	cut_tally_judge(&stacks->tally, &means, unwinder->profile, findings);
}
