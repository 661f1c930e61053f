#include "core/profile/profile.h"

#include "core/base/cpuset.h"
#include "core/base/text.h"

u32 profile_string(struct profile *profile, const char *text)
{
	return strings_intern_bytes(&profile->strings, text, MAX_NAME_BYTES);
}

u32 profile_image(struct profile *profile, const struct image_key *key)
{
	if (key->path == NONE || key->identity == NONE)
		return NONE;
	return table_intern(&profile->images, key);
}

u32 profile_plain_image(struct profile *profile, enum image_kind kind, const char *path)
{
	struct image_key key = { .path = profile_string(profile, path), .kind = kind };

	return profile_image(profile, &key);
}

u32 profile_frame(struct profile *profile, u32 image, u64 offset)
{
	struct frame_key key = { .offset = offset, .image = image };

	return image == NONE ? NONE : table_intern(&profile->frames, &key);
}

u32 profile_stack(struct profile *profile, u32 caller, u32 frame)
{
	struct stack_key key = { caller, frame };

	return frame == NONE ? NONE : tree_intern(&profile->stacks, &key);
}

u32 profile_thread(struct profile *profile, const struct thread_key *key)
{
	if (key->process == NONE || key->name == NONE || key->program == NONE)
		return NONE;
	return table_intern(&profile->threads, key);
}

u32 profile_context(struct profile *profile, u32 thread, u32 cpu, u32 event)
{
	struct context_key key = { thread, cpu, event };

	return thread == NONE || event == NONE ? NONE : table_intern(&profile->contexts, &key);
}

u32 profile_event(struct profile *profile, const char *name, u32 flags, u64 period)
{
	struct profile_event *event;

	vec_each(&profile->events, each)
		if (!strncmp(each->name, name, sizeof(each->name) - 1) &&
		    !((each->flags ^ flags) & ~(u32)(EVENT_FIXED_PERIOD | EVENT_IS_UNEVEN))) {
			each->flags |= flags;
			return (u32)(each - profile->events.at);
		}
	event = profile->events.len < MAX_EVENTS ? vec_push(&profile->events) : NULL;
	if (!event)
		return NONE;
	TEXT_COPY(event->name, name);
	event->flags = flags;
	event->period = period;
	return profile->events.len - 1;
}

bool profile_count(struct profile *profile, u32 stack, u32 context, u64 samples, u64 weight)
{
	struct count_key key = { stack, context };
	u32 id = context == NONE ? NONE : table_intern(&profile->counts, &key);
	const struct context_key *where;

	if (id == NONE)
		return false;
	profile->counts.at[id].samples += samples;
	profile->counts.at[id].weight += weight;
	where = &profile->contexts.at[context].key;
	if (profile->events.at[where->event].flags & EVENT_IS_TIMING)
		return true;
	profile->samples += samples;
	if (!profile->threads.at[where->thread].key.pid)
		profile->idle_task_samples += samples;
	return true;
}

bool profile_extend_saved(struct profile *profile)
{
	return profile->saved.len > profile->counts.len ||
	       vec_splice(&profile->saved, NONE, 0, profile->counts.len + 1 - profile->saved.len);
}

bool profile_name(struct profile *profile, u32 image, u64 start, u64 size, const char *name,
		  const char *module)
{
	struct name_key key = { start, image, profile_string(profile, name) };
	u32 holder = profile_string(profile, module), id;

	if (image == NONE || key.name == NONE || holder == NONE)
		return false;
	id = table_intern(&profile->names, &key);
	if (id == NONE)
		return false;
	profile->names.at[id].size = size;
	profile->names.at[id].module = holder;
	return true;
}

bool profile_file(struct profile *profile, u32 image, enum identity_kind kind, u64 code_shift)
{
	u32 id = image == NONE ? NONE : table_intern(&profile->files, &image);

	if (id != NONE)
		profile->files.at[id] = (struct profile_file){ image, kind, code_shift };
	return id != NONE;
}

struct profile_cpu *profile_cpu(struct profile *profile, u32 cpu)
{
	if (cpu >= MAX_CPUS)
		return NULL;
	if (cpu >= profile->cpus.len &&
	    !vec_splice(&profile->cpus, NONE, 0, cpu + 1 - profile->cpus.len))
		return NULL;
	return &profile->cpus.at[cpu];
}

size_t profile_bytes(const struct profile *profile)
{
	return strings_bytes(&profile->strings) + table_bytes(&profile->images) +
	       table_bytes(&profile->frames) + table_bytes(&profile->stacks) +
	       table_bytes(&profile->threads) + table_bytes(&profile->contexts) +
	       table_bytes(&profile->counts) + vec_bytes(&profile->saved) +
	       table_bytes(&profile->names) + table_bytes(&profile->files) +
	       (ENABLED(WAITS) ? table_bytes(&profile->waits) : 0);
}

void profile_forget(struct profile *profile)
{
	strings_free(&profile->strings);
	table_free(&profile->images);
	table_free(&profile->frames);
	table_free(&profile->stacks);
	table_free(&profile->threads);
	table_free(&profile->contexts);
	table_free(&profile->counts);
	vec_free(&profile->saved);
	table_free(&profile->names);
	table_free(&profile->files);
	if (ENABLED(WAITS))
		table_free(&profile->waits);
	profile->generation++;
}

void profile_free(struct profile *profile)
{
	profile_forget(profile);
	findings_free(&profile->findings);
	vec_free(&profile->events);
	vec_free(&profile->cpus);
	if (ENABLED(TIMELINE)) {
		vec_free(&profile->timeline.records);
		vec_free(&profile->timeline.marks);
	}
	*profile = (struct profile){ .generation = profile->generation };
}
