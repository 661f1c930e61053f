//build: FEATURE_JIT
#include "core/image/generated/generated.h"

#include "core/base/text.h"
#include "core/image/generated/listing.h"
#include "core/image/ration.h"
#include "core/sys/clock.h"
#include "core/sys/memory.h"

#define PARTS_PER_LISTING 200
#define SHORTEST_SLICE_NS (25 * MILLISECOND)
#define SLICE_SHARE 16 /* of the time since the last entry */
#define MAX_ANCESTORS 16

/* A frame whose name was not at hand when it was sampled. */
struct unnamed {
	u64 address;
	u64 mark; /* of its image row */
	struct code_span span;
	u64 scanned_to; /* nothing before this offset lists it */
	u32 frame;
	u32 restarts; /* the listing's, when the offsets were taken */
};

struct generated {
	struct generated_set *set;
	struct generated *next, *parent;
	u64 born_ns; /* or forked */
	u32 references, ancestors;
	struct listing listing;
	VEC(struct unnamed) unnamed;
	struct code_span slice;
	struct ration ration;
};

struct generated *generated_new(struct generated_set *set, i32 pid, struct generated *parent,
				u64 forked_ns)
{
	struct generated *code = sys_alloc(sizeof(*code));

	if (!code)
		return NULL;
	*code = (struct generated){ .set = set,
				    .next = set->all,
				    .born_ns = forked_ns ? forked_ns : sys_now(),
				    .references = 1 };
	listing_start(&code->listing, pid, set->began_ns);
	if (parent && parent->ancestors < MAX_ANCESTORS) {
		code->parent = parent;
		code->ancestors = parent->ancestors + 1;
		parent->references++;
	}
	set->all = code;
	set->count++;
	return code;
}

void generated_release(struct generated *code)
{
	if (code)
		code->references--;
}

bool is_jitdump_path(const char *path)
{
	return ENABLED(FEATURE_JITDUMP) && text_after(path_base(path), "jit-") &&
	       text_ends_with(path, ".dump");
}

void generated_use_dump(struct generated *code, const char *path, u64 inode)
{
	listing_use_dump(&code->listing, path, inode);
}

static u64 horizon_of(const struct generated *code)
{
	return code->listing.overflow.to_offset;
}

/* Whether the listing may yet tell of code that was loaded before this time. */
static bool is_behind(const struct generated *code, u64 time_ns)
{
	return code->listing.lags && code->listing.newest_ns < time_ns;
}

/* Sets *is_new for a frame that the profile did not have. */
static u32 add_frame(const struct generated *code, u32 image, u64 loaded_ns, u64 mark, u64 address,
		     bool *is_new)
{
	struct profile *profile = code->set->profile;
	struct image_key key = { .path = profile->images.at[image].key.path,
				 .kind = IMAGE_ANON,
				 .owner = (u32)code->listing.owner.pid,
				 .size = mark,
				 .modified_ns = loaded_ns };
	u32 known = profile->frames.len;
	u32 frame = profile_frame(profile, profile_image(profile, &key), address);

	*is_new = frame == known;
	return frame;
}

static u32 mark_of(const void *what, size_t bytes)
{
	return (u32)hash_bytes(HASH_START, what, bytes);
}

static u32 add_named_frame(const struct generated *code, u32 image, u64 address,
			   const struct pick *pick)
{
	struct profile *profile = code->set->profile;
	const struct piece *piece = pick->newest;
	u64 mark = pick->choices.count == 1 ? piece->name
					    : mark_of(&pick->choices, sizeof(pick->choices));
	char name[MAX_NAME_BYTES];
	bool is_new;
	u32 frame = add_frame(code, image, piece->latest_ns, mark, address, &is_new);

	if (is_new) {
		pieces_name(&code->listing.pieces, &pick->choices, name);
		profile_name(profile, profile->frames.at[frame].key.image, piece->start,
			     piece->end - piece->start, name, "");
	}
	return frame;
}

/*
 * While entries wait in the writer's buffer, samples are kept apart by slices of time, to be named
 * when those come. The slices grow, so that a writer that has fallen silent costs few frames.
 */
static struct code_span slice_at(struct generated *code, u64 time_ns)
{
	struct code_span *slice = &code->slice;
	u64 since_ns = code->listing.newest_ns ? code->listing.newest_ns : code->born_ns;

	if (slice->to_ns <= since_ns || time_ns < slice->from_ns)
		slice->from_ns = slice->to_ns = MIN(since_ns, time_ns);
	while (slice->to_ns <= time_ns) {
		slice->from_ns = slice->to_ns;
		slice->to_ns += SHORTEST_SLICE_NS +
				(slice->to_ns - MIN(since_ns, slice->to_ns)) / SLICE_SHARE;
	}
	return *slice;
}

/* The part of the file that can have named the code of a sample which the pieces do not settle. */
static struct code_span span_at(struct generated *code, u64 time_ns, bool has_rivals)
{
	const struct listing *listing = &code->listing;
	struct code_span span = listing->overflow;

	if (is_behind(code, time_ns))
		return slice_at(code, time_ns);
	if (time_ns < span.from_ns) {
		span.from_ns = span.from_offset = 0;
	} else if (time_ns >= span.to_ns) {
		span.from_ns = span.to_ns;
		span.from_offset = span.to_offset;
	}
	if (has_rivals) {
		span.to_ns = listing->read_ns;
		span.to_offset = listing->position;
	}
	return span;
}

/* The frame waits for its name from each listing between the process and its ancestor `last`. */
static u32 add_unnamed_frame(struct generated *code, const struct generated *last, u32 image,
			     u64 address, struct code_span span)
{
	struct unnamed unnamed = { .address = address, .mark = mark_of(&span, sizeof(span)) };
	bool is_new;

	unnamed.frame = add_frame(code, image, code->born_ns, unnamed.mark, address, &is_new);
	for (; is_new && code; code = code == last ? NULL : code->parent) {
		struct unnamed *waiting = vec_push(&code->unnamed);

		if (!waiting)
			break;
		*waiting = unnamed;
		waiting->restarts = code->listing.restarts;
		if (code == last)
			waiting->span = span;
	}
	return unnamed.frame;
}

static struct pick pick_at(struct generated *code, u64 address, u64 time_ns)
{
	if (time_ns > code->listing.read_ns)
		listing_update(&code->listing);
	return pieces_pick(&code->listing.pieces, address, time_ns, time_ns);
}

/* A forked process runs its parent's code, as that was then, until it lists its own. */
u32 generated_frame(struct generated *code, u32 image, u64 address, u64 time_ns)
{
	if (image == NONE)
		return NONE;
	for (struct generated *lister = code;; lister = lister->parent) {
		struct pick pick = pick_at(lister, address, time_ns);
		bool knows_all = !horizon_of(lister), is_due = !is_behind(lister, time_ns);

		if (is_due && pick.newest && (pick.knows_start || knows_all))
			return add_named_frame(lister, image, address, &pick);
		if (!is_due || !knows_all || !lister->parent)
			return add_unnamed_frame(code, lister, image, address,
						 span_at(lister, time_ns, !pick.is_late));
		time_ns = MIN(time_ns, lister->born_ns);
	}
}

bool generated_is_listed(struct generated *code, u64 address, u64 time_ns)
{
	return pick_at(code, address, time_ns).newest;
}

/* The profile may have started afresh. */
static bool is_in_profile(const struct profile *profile, const struct unnamed *unnamed)
{
	const struct frame_key *frame = unnamed->frame < profile->frames.len
						? &profile->frames.at[unnamed->frame].key
						: NULL;

	return frame && frame->offset == unnamed->address &&
	       profile->images.at[frame->image].key.kind == IMAGE_ANON &&
	       profile->images.at[frame->image].key.size == unnamed->mark;
}

/* Frames of several pieces share its image row, so the name is for this one address. */
static void give_name(struct generated *code, struct unnamed *unnamed, const char *name)
{
	struct profile *profile = code->set->profile;

	profile_name(profile, profile->frames.at[unnamed->frame].key.image, unnamed->address, 1,
		     name, "");
	if (!is_behind(code, unnamed->span.to_ns))
		unnamed->frame = NONE;
}

static void name_by_pieces(struct generated *code, struct unnamed *unnamed)
{
	const struct pieces *pieces = &code->listing.pieces;
	struct pick pick =
		pieces_pick(pieces, unnamed->address, unnamed->span.from_ns, unnamed->span.to_ns);
	char name[MAX_NAME_BYTES];

	if (pick.newest && (pick.knows_start || unnamed->scanned_to == horizon_of(code))) {
		pieces_name(pieces, &pick.choices, name);
		give_name(code, unnamed, name);
	}
}

static void name_by_scan(struct generated *code, code_questions *questions)
{
	char name[MAX_NAME_BYTES];
	struct code_reader reader;

	listing_start_reader(&code->listing, &reader);
	code_scan(code->listing.next, &reader, questions);
	vec_each(questions, question) {
		struct unnamed *unnamed = &code->unnamed.at[question->id];

		if (code_scan_name(code->listing.next, &reader, question, name))
			give_name(code, unnamed, name);
		else
			unnamed->scanned_to = horizon_of(code);
	}
}

static void ask_file(const struct generated *code, const struct unnamed *unnamed,
		     code_questions *questions)
{
	struct code_question *question = vec_push(questions);

	if (!question)
		return;
	question->address = unnamed->address;
	question->span = unnamed->span;
	question->id = (u32)(unnamed - code->unnamed.at);
	/* It was listed only after it ran, so any line for it may be the one. */
	if (unnamed->span.to_offset <= unnamed->scanned_to)
		question->span.to_offset = horizon_of(code);
}

static void name_waiting_frames(struct generated *code, bool is_thorough)
{
	code_questions questions = { 0 };
	u32 kept = 0;

	listing_update(&code->listing);
	if (is_thorough)
		listing_take_tail(&code->listing);
	vec_each(&code->unnamed, unnamed) {
		if (!is_in_profile(code->set->profile, unnamed)) {
			unnamed->frame = NONE;
			continue;
		}
		if (unnamed->restarts != code->listing.restarts)
			unnamed->scanned_to = unnamed->span.from_offset = unnamed->span.to_offset =
				0;
		unnamed->restarts = code->listing.restarts;
		name_by_pieces(code, unnamed);
		if (unnamed->frame != NONE && unnamed->scanned_to != horizon_of(code))
			ask_file(code, unnamed, &questions);
	}
	name_by_scan(code, &questions);
	vec_free(&questions);
	vec_each(&code->unnamed, unnamed)
		if (unnamed->frame != NONE)
			code->unnamed.at[kept++] = *unnamed;
	code->unnamed.len = kept;
}

static void destroy(struct generated **link)
{
	struct generated *code = *link;

	*link = code->next;
	code->set->count--;
	generated_release(code->parent);
	listing_close(&code->listing);
	vec_free(&code->unnamed);
	sys_free(code);
}

/* A child comes before its parent in the list. */
void generated_set_save_names(struct generated_set *set, bool is_thorough)
{
	for (struct generated **link = &set->all; *link;) {
		struct generated *code = *link;
		bool is_urgent = is_thorough || !code->references;

		if (code->unnamed.len && ration_begin(&code->ration, is_urgent)) {
			name_waiting_frames(code, is_urgent);
			ration_end(&code->ration, PARTS_PER_LISTING * MIN(set->count, 8));
		}
		if (code->references)
			link = &code->next;
		else
			destroy(link);
	}
}

size_t generated_set_bytes(const struct generated_set *set)
{
	size_t bytes = 0;

	for (const struct generated *code = set->all; code; code = code->next)
		bytes += sizeof(*code) + vec_bytes(&code->unnamed) +
			 pieces_bytes(&code->listing.pieces);
	return bytes;
}

void generated_set_free(struct generated_set *set)
{
	while (set->all)
		destroy(&set->all);
}
