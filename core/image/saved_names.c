/* Puts in the profile the names of the functions that were hit, so that it needs no other file. */
#include "core/image/image_private.h"
#include "core/image/names.h"
#include "core/sys/clock.h"
#include "core/sys/file.h"
#include "core/sys/memory.h"

/* Bounds the collector's memory. Each batch costs one pass over the symbols. */
#define BATCH_FRAMES 4096
/* Naming takes 1 part in this many of a CPU: for the kernel, and for all open files together. */
#define KERNEL_PARTS 80
#define FILE_PARTS 128
#define KERNEL_SLICE_NS (10 * MILLISECOND)
#define KERNEL_SAVINGS_NS (8 * SECOND) /* of rest, which a pass may use up in one go */

struct kernel_pass {
	struct lookup lookup;
	u32 generation;
	struct kallsyms_pass kallsyms;
};

/* Moves on to the image's next frame that has not been looked at, if there is one. */
static bool find_frame(const struct profile *profile, struct naming *naming, u32 image)
{
	if (naming->generation != profile->generation)
		naming->frames = 0;
	naming->generation = profile->generation;
	while (naming->frames < profile->frames.len &&
	       profile->frames.at[naming->frames].key.image != image)
		naming->frames++;
	return naming->frames < profile->frames.len;
}

static void fill_batch(struct lookup *lookup, const struct profile *profile, struct naming *naming,
		       u32 image, const struct elf_file *elf)
{
	for (; lookup->queries.len < BATCH_FRAMES && find_frame(profile, naming, image);
	     naming->frames++) {
		u64 offset = profile->frames.at[naming->frames].key.offset;

		if (elf)
			lookup_add_offset(lookup, elf, offset, naming->frames);
		else
			lookup_add(lookup, offset, naming->frames);
	}
	lookup_sort(lookup);
}

static void save_batch(const struct lookup *lookup, struct profile *profile)
{
	vec_each(&lookup->queries, query) {
		const struct frame_key *frame = &profile->frames.at[query->id].key;

		if (query->end)
			profile_name(profile, frame->image,
				     frame->offset - (query->address - query->start),
				     query->end - query->start, lookup_name(lookup, query),
				     lookup_module(lookup, query));
	}
}

static bool was_written_over(const struct image *image)
{
	struct file_stamp now;
	struct stat st;

	if (sys_fstat(image->elf->fd, &st))
		return false;
	now = stamp_of(&st);
	return memcmp(&now, &image->stamp, sizeof(now)) != 0;
}

/* A large debug file is worth reading whole only if no report could find it. */
static void seek_debug_file(struct image *image)
{
	struct file_stamp now;
	bool is_in_reach =
		image_stamp_path(image, 0, &now) && !memcmp(&now, &image->stamp, sizeof(now));

	image_seek_debug(image, is_in_reach ? MAX_READ_WHILE_SAMPLING : ANY_DEBUG_FILE);
}

static void name_batch(struct image *image, u32 id)
{
	struct profile *profile = image->set->profile;
	struct lookup lookup = { 0 };
	u32 first = image->naming.frames;

	fill_batch(&lookup, profile, &image->naming, id, image->elf);
	if (ENABLED(FEATURE_DEBUG_FILES))
		seek_debug_file(image);
	names_from_elf(&lookup, image->elf);
	if (was_written_over(image)) { /* these may be the names of other code */
		image->naming.frames = first;
		image_close(image);
	} else {
		save_batch(&lookup, profile);
	}
	lookup_free(&lookup);
}

void image_save_names(struct image *image, bool is_urgent)
{
	struct image_set *images = image->set;
	struct profile *profile = images->profile;
	struct naming *naming = &image->naming;
	bool was_open = image->elf;

	/* Its id leads to another path when the profile has started afresh without it. */
	if (image_set_is_foreign(images) || image->kind == IMAGE_ANON ||
	    image->id >= profile->images.len ||
	    strcmp(profile_text(profile, profile->images.at[image->id].key.path), image->path) !=
		    0 ||
	    !find_frame(profile, naming, image_row(image)) ||
	    !ration_begin(&naming->ration, is_urgent))
		return;
	if (!was_open && image->failed_pid != image->pid)
		image_open(image, image->pid);
	while (image->elf && find_frame(profile, naming, image_row(image)))
		name_batch(image, image->id);
	if (!was_open)
		image_close(image);
	ration_end(&naming->ration, FILE_PARTS * (images->open_count + 1));
}

/* Most new frames lie in functions that are named already, and cost no pass. */
static void drop_named(struct lookup *lookup, const struct profile *profile, u32 image)
{
	u32 kept = 0;

	vec_each(&profile->names, saved)
		if (saved->key.image == image)
			lookup_symbol(lookup, saved->key.start, saved->size, RANK_GLOBAL, "");
	vec_each(&lookup->queries, query)
		if (!query->end)
			lookup->queries.at[kept++] =
				(struct query){ .address = query->address, .id = query->id };
	lookup->queries.len = kept;
}

static bool begin_kernel_pass(struct image_set *images)
{
	struct profile *profile = images->profile;
	u32 image = image_kernel_id(images);
	struct kernel_pass *pass;

	if (!find_frame(profile, &images->kernel_naming, image))
		return false;
	pass = images->kernel_pass = sys_alloc(sizeof(*pass));
	if (!pass)
		return false;
	pass->generation = profile->generation;
	fill_batch(&pass->lookup, profile, &images->kernel_naming, image, NULL);
	drop_named(&pass->lookup, profile, image);
	kallsyms_begin(&pass->kallsyms, kallsyms_open_live(), true);
	return true;
}

void image_set_end_kernel_pass(struct image_set *images)
{
	if (!images->kernel_pass)
		return;
	lines_close(&images->kernel_pass->kallsyms.lines);
	lookup_free(&images->kernel_pass->lookup);
	sys_free(images->kernel_pass);
	images->kernel_pass = NULL;
}

static void save_kernel_names(struct image_set *images, bool is_urgent)
{
	struct ration *ration = &images->kernel_naming.ration;
	u64 until_ns = is_urgent ? UINT64_MAX : sys_now() + KERNEL_SLICE_NS;
	struct kernel_pass *pass = images->kernel_pass;

	if (pass && pass->generation != images->profile->generation)
		image_set_end_kernel_pass(images);
	if (images->kernel != KERNEL_VISIBLE || !ration_begin(ration, is_urgent))
		return;
	while (images->kernel_pass || begin_kernel_pass(images)) {
		pass = images->kernel_pass;
		if (!kallsyms_continue(&pass->kallsyms, &pass->lookup, until_ns))
			break;
		save_batch(&pass->lookup, images->profile);
		image_set_end_kernel_pass(images);
	}
	ration_end_with_savings(ration, KERNEL_PARTS, KERNEL_SAVINGS_NS);
}

static void save_names(struct image_set *images, bool is_thorough, bool with_kernel)
{
	for (struct image *image = images->all; image; image = image->next)
		image_save_names(image, is_thorough);
	if (ENABLED(FEATURE_JIT))
		generated_set_save_names(&images->generated, is_thorough);
	if ((with_kernel || images->kernel_pass) && !image_set_is_foreign(images))
		save_kernel_names(images, is_thorough);
}

bool image_set_name_ahead(struct image_set *images, bool with_kernel)
{
	bool was_late = images->is_kernel_late;

	save_names(images, false, with_kernel);
	images->is_kernel_late &= images->kernel_pass != NULL;
	return was_late && !images->is_kernel_late;
}

void image_set_save_names(struct image_set *images, bool is_thorough)
{
	save_names(images, is_thorough, true);
	images->is_kernel_late = images->kernel_pass;
	image_set_sweep(images);
}
