//build: TIMELINE
#include "core/profile/copy.h"

static u32 copy_string(struct profile *to, const struct profile *from, u32 string)
{
	return profile_string(to, profile_text(from, string));
}

u32 profile_copy_image(struct profile *to, const struct profile *from, u32 image)
{
	struct image_key key = from->images.at[image].key;
	u32 row = table_find(&from->files, &image), id;

	key.path = copy_string(to, from, key.path);
	key.identity = copy_string(to, from, key.identity);
	id = profile_image(to, &key);
	if (row != NONE && !profile_file(to, id, from->files.at[row].identity_kind,
					 from->files.at[row].code_shift))
		return NONE;
	return id;
}

u32 profile_copy_thread(struct profile *to, const struct profile *from, u32 thread)
{
	struct thread_key key;

	if (thread == NONE)
		return NONE;
	key = from->threads.at[thread].key;
	key.process = copy_string(to, from, key.process);
	key.name = copy_string(to, from, key.name);
	key.program = copy_string(to, from, key.program);
	return profile_thread(to, &key);
}

static u32 copy_frame(struct profile *to, const struct profile *from, u32 frame)
{
	const struct frame_key *key = &from->frames.at[frame].key;
	u32 image = profile_copy_image(to, from, key->image), known = to->frames.len;
	u32 id = profile_frame(to, image, key->offset);

	if (id == known)
		vec_each(&from->names, name)
			if (name->key.image == key->image &&
			    key->offset - name->key.start < name->size)
				profile_name(to, image, name->key.start, name->size,
					     profile_text(from, name->key.name),
					     profile_text(from, name->module));
	return id;
}

u32 profile_copy_stack(struct profile *to, const struct profile *from, u32 stack)
{
	u32 frames[MAX_STACK_DEPTH], depth = 0, id = NONE;

	for (; stack != NONE && depth < MAX_STACK_DEPTH; stack = from->stacks.at[stack].key.caller)
		frames[depth++] = from->stacks.at[stack].key.frame;
	while (depth--) {
		id = profile_stack(to, id, copy_frame(to, from, frames[depth]));
		if (id == NONE)
			break;
	}
	return id;
}
