#include "tests/support/profiles.h"

#include "core/base/text.h"

static u64 state = 1;

static u32 below(u32 bound)
{
	state = state * 6364136223846793005ULL + 1442695040888963407ULL;
	return (u32)(state >> 33) % bound;
}

static u64 mix(u64 hash, u64 value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 29;
}

static u64 mix_text(u64 hash, const char *text)
{
	do
		hash = mix(hash, (u8)*text);
	while (*text++);
	return hash;
}

/* Pids and tids are left out, so that folding changes nothing. */
static u64 meaning(const struct profile *profile, struct count_key key)
{
	const struct context_key *context = &profile->contexts.at[key.context].key;
	const struct thread_key *thread = &profile->threads.at[context->thread].key;
	u64 hash = mix_text(context->cpu, profile->events.at[context->event].name);

	hash = mix_text(hash, profile_text(profile, thread->process));
	hash = mix_text(hash, profile_text(profile, thread->name));
	hash = mix_text(hash, profile_text(profile, thread->program));
	for (u32 at = key.stack; at != NONE; at = profile->stacks.at[at].key.caller) {
		const struct frame_key *frame =
			&profile->frames.at[profile->stacks.at[at].key.frame].key;
		const struct image_key *image = &profile->images.at[frame->image].key;

		hash = mix_text(mix(hash, frame->offset), profile_text(profile, image->path));
		hash = mix_text(mix(hash, image->kind), profile_text(profile, image->identity));
		hash = mix(mix(mix(hash, image->owner), image->size), image->modified_ns);
	}
	return hash;
}

static u64 worth(u64 hash, u64 samples, u64 weight)
{
	return hash * samples + mix(hash, 1) * weight;
}

u64 profile_digest(const struct profile *profile)
{
	u64 sum = 0;

	vec_each(&profile->counts, count)
		sum += worth(meaning(profile, count->key), count->samples, count->weight);
	return sum;
}

static u32 numbered(struct profile *profile, const char *stem, u32 number)
{
	char text[32];

	TEXT_FORMAT(text, "%s%u", stem, number);
	return profile_string(profile, text);
}

static u32 random_stack(struct profile *profile, u32 variety)
{
	u32 stack = NONE;

	for (u32 depth = below(6); depth; depth--) {
		u32 n = below(4);
		struct image_key key = { .kind = IMAGE_FILE + n, .owner = n, .size = 1000ULL * n };
		u64 offset = (n == 1 ? 0xffffffff81000000ULL : 0) + 4ULL * below(variety);
		u32 image;

		key.path = numbered(profile, "/lib/x", n);
		key.identity = numbered(profile, "ab", n);
		key.modified_ns = n * 0x1234567890abcdefULL;
		image = profile_image(profile, &key);
		if (n == 1)
			profile_name(profile, image, offset, 4, "kernel_function", "module");
		stack = profile_stack(profile, stack, profile_frame(profile, image, offset));
	}
	return stack;
}

struct record random_record(struct profile *profile, u32 variety)
{
	bool clock = below(2);
	u32 event = profile_event(profile, clock ? "cpu-clock" : "cycles",
				  clock ? EVENT_CPU_TIME : EVENT_COUNT, 1000);
	struct thread_key thread = { .pid = (i32)below(variety) + 1 };
	struct record record = { .stack = random_stack(profile, variety), .samples = 1 };

	record.weight = clock ? 250 * (3 + below(3)) : below(1 << 30);
	thread.tid = thread.pid;
	thread.process = thread.name = numbered(profile, "task", (u32)thread.pid % 3);
	record.context =
		profile_context(profile, profile_thread(profile, &thread), below(3) - 1, event);
	return record;
}

u64 record_digest(const struct profile *profile, const struct record *record)
{
	return worth(meaning(profile, (struct count_key){ record->stack, record->context }),
		     record->samples, record->weight);
}

u64 add_random_samples(struct profile *profile, u32 count, u32 variety)
{
	u64 sum = 0;

	while (count--) {
		struct record record = random_record(profile, variety);

		profile_count(profile, record.stack, record.context, 1, record.weight);
		sum += record_digest(profile, &record);
	}
	return sum;
}
