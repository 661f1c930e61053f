#include "core/unwind/unwind.h"

#include <linux/perf_event.h>

#include "core/base/text.h"
#include "core/sys/memory.h"
#include "core/unwind/walk.h"

#define STACK_BYTES 8192
#define LEAF_BYTES 512         /* for the innermost functions, which often keep no frame pointer */
#define KERNEL_CHAIN_LIMIT 127 /* the default of kernel.perf_event_max_stack */

/* What the stacks of one segment came to. */
struct tally {
	u64 ended[CUT_REASONS + 1]; /* samples, by how their stacks ended */
	bool has_had_copy;
};

/* What only recordings with stacks need. */
struct stacks {
	const struct isa *isa, *isa_32;
	u32 generation;
	struct tally tally;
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
	u64 mask = 0;

	for (u32 slot = 0; isa && slot < SLOTS; slot++)
		if (isa->perf_register[slot] != NO_REGISTER)
			mask |= 1ULL << isa->perf_register[slot];
	return mask;
}

static bool uses_chain(const struct stacks *stacks)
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
	needs.user_chain = uses_chain(stacks);
	needs.register_mask = register_mask(stacks->isa) | register_mask(stacks->isa_32);
	needs.stack_bytes = needs.user_chain ? LEAF_BYTES : STACK_BYTES;
	return needs;
}

static bool is_marker(u64 entry)
{
	return entry >= (u64)PERF_CONTEXT_MAX;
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
		frame = image_kernel_frame(unwinder->images, address - 1);
		/* A hidden kernel is one frame. */
		if (frame == NONE || unwinder->profile->frames.at[frame].key.offset)
			frames->at[frames->count++] = frame;
	}
	return used;
}

u32 unwind_sample(struct unwinder *unwinder, struct process *process, const struct sample *sample)
{
	struct profile *profile = unwinder->profile;
	struct stacks *stacks = unwinder->stacks;
	struct frame_list *frames;
	u32 used, ending;

	if (!stacks || !sample->pid)
		return profile_stack(
			profile, NONE,
			sample->in_kernel
				? image_kernel_frame(unwinder->images, sample->ip)
				: frame_in_process(profile, process, sample->pid, sample->ip));
	if (stacks->generation != profile->generation) {
		stacks->generation = profile->generation;
		memset(&stacks->interner, 0, sizeof(stacks->interner));
		walker_forget_frames(&stacks->walker);
	}
	frames = &stacks->frames;
	frames->count = 0;
	used = add_kernel_frames(unwinder, sample);
	ending = walk_user_stack(&stacks->walker, sample->is_32_bit ? stacks->isa_32 : stacks->isa,
				 process, sample, sample->chain ? sample->chain + used : NULL,
				 sample->chain_length - used, frames);
	/* With frame pointers, the copy is only for the functions that lack one. */
	if (ending == CUT_STACK_COPY && uses_chain(stacks))
		ending = CUT_NO_RULE;
	if (ending == CUT_NO_RULE && sample->chain_length > KERNEL_CHAIN_LIMIT)
		ending = CUT_DEPTH;
	stacks->tally.ended[ending]++;
	if (sample->stack_bytes)
		stacks->tally.has_had_copy = true;
	if (ending != STACK_IS_WHOLE)
		frames->at[frames->count++] =
			profile_frame(profile, profile_plain_image(profile, IMAGE_CUT, ""), ending);
	return intern_stack(&stacks->interner, profile, frames);
}

static const char *const causes[CUT_REASONS] = {
	[CUT_NO_RULE] = "in unknown frames",
	[CUT_BAD_CALLER] = "at false callers",
	[CUT_STACK_COPY] = "past the copied stack",
	[CUT_DEPTH] = "too deep",
	[CUT_PRESSURE] = "to keep up",
	[CUT_NO_ACCESS] = "with no user stack",
};

static const char *remedy_for(const struct stacks *stacks, u32 reason)
{
	if (reason == CUT_STACK_COPY)
		return "Raise --stack-size.";
	if (reason == CUT_DEPTH)
		return uses_chain(stacks) ? "Raise kernel.perf_event_max_stack."
					  : "The inner frames are right.";
	if (reason == CUT_PRESSURE)
		return "Lower the rate with -F.";
	if (reason == CUT_NO_ACCESS)
		return stacks->tally.has_had_copy ? "The inner frames are right."
						  : "This needs a newer perf_event, or ptrace.";
	if (!ENABLED(UNWIND_TABLE))
		return "Use CONFIG_UNWIND_TABLE, or -fno-omit-frame-pointer (on ARM, with -marm).";
	if (!stacks->walker.finder.use_tables)
		return "Use --unwind auto, which needs no frame pointers.";
	return "Build the code below [cut] with -fasynchronous-unwind-tables, and keep its file.";
}

void unwinder_judge(const struct unwinder *unwinder, struct findings *findings)
{
	const struct stacks *stacks = unwinder->stacks;
	char counts[256] = "";
	u32 commonest = 0;
	u64 cut = 0, all;

	for (u32 reason = 0; stacks && reason < CUT_REASONS; reason++) {
		u64 count = stacks->tally.ended[reason];

		if (count)
			TEXT_APPEND(counts, "%s %llu %s", cut ? "," : ":", count, causes[reason]);
		if (count > stacks->tally.ended[commonest])
			commonest = reason;
		cut += count;
	}
	if (!cut)
		return;
	all = cut + stacks->tally.ended[STACK_IS_WHOLE];
	/* A few cut stacks are common at the start and end of a process, so they prove little. */
	finding_set(findings, FINDING_STACKS_CUT,
		    cut > all / 10 && cut >= 10 ? SEVERITY_WARNING : SEVERITY_NOTE,
		    remedy_for(stacks, commonest), "%llu of %llu stacks (%llu%%) were cut%s.", cut,
		    all, (cut * 100 + all / 2) / all, counts);
}
