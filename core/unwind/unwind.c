#include "core/unwind/unwind.h"

#include <linux/perf_event.h>

#include "core/sys/memory.h"

struct unwinder {
	struct profile *profile;
	struct image_set *images;
	enum unwind_mode mode;
};

struct unwinder *unwinder_new(struct profile *profile, struct image_set *images,
			      enum unwind_mode mode, struct err *err)
{
	struct unwinder *unwinder = sys_alloc(sizeof(*unwinder));

	if (!unwinder) {
		err_memory(err);
		return NULL;
	}
	*unwinder = (struct unwinder){ profile, images, mode };
	return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
	sys_free(unwinder);
}

size_t unwinder_bytes(const struct unwinder *unwinder)
{
	return sizeof(*unwinder);
}

struct unwind_needs unwinder_needs(const struct unwinder *unwinder)
{
	bool stacks = unwinder->mode != UNWIND_NONE;

	return (struct unwind_needs){ .kernel_chain = stacks, .user_chain = stacks };
}

static u32 frame_at(struct unwinder *unwinder, struct process *process, i32 pid, u64 address,
		    bool in_kernel)
{
	struct profile *profile = unwinder->profile;
	const struct mapping *mapping;

	if (in_kernel)
		return profile_frame(profile, image_kernel_id(unwinder->images), address);
	mapping = process ? process_mapping(process, address) : NULL;
	if (!mapping)
		return profile_frame(profile, profile_plain_image(profile, IMAGE_UNKNOWN, ""), 0);
	return profile_frame(profile, image_id(mapping->image, pid), address + mapping->bias);
}

u32 unwind_sample(struct unwinder *unwinder, struct process *process, const struct sample *sample)
{
	u32 frames[MAX_STACK_DEPTH], count = 0, stack = NONE;
	bool in_kernel = sample->in_kernel, is_caller = false;

	for (u32 i = 0; unwinder->mode && sample->pid && i < sample->chain_length; i++) {
		u64 address = sample->chain[i];

		if (address >= (u64)PERF_CONTEXT_MAX) {
			in_kernel = address != (u64)PERF_CONTEXT_USER;
			is_caller = false;
		} else if (count < MAX_STACK_DEPTH) {
			frames[count++] = frame_at(unwinder, process, sample->pid,
						   address - is_caller, in_kernel);
			is_caller = true;
		}
	}
	if (!count)
		frames[count++] =
			frame_at(unwinder, process, sample->pid, sample->ip, sample->in_kernel);
	while (count--)
		if ((stack = profile_stack(unwinder->profile, stack, frames[count])) == NONE)
			break;
	return stack;
}

void unwinder_judge(const struct unwinder *unwinder, struct findings *findings)
{
	(void)unwinder;
	(void)findings;
}
