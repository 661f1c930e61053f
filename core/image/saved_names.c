/* Puts in the profile the names that no later report could find. */
#include "core/base/text.h"
#include "core/image/image_private.h"
#include "core/image/names.h"
#include "core/sys/file.h"

/* Bounds the collector's memory. Each batch costs one pass over the symbols. */
#define BATCH_FRAMES 4096

/* Fills the lookup with the image's next frames, and returns whether there were any. */
static bool next_batch(struct lookup *lookup, struct profile *profile, struct naming *naming,
		       u32 image, const struct elf_file *elf)
{
	lookup_free(lookup);
	if (naming->generation != profile->generation)
		*naming = (struct naming){ profile->generation, 0 };
	for (; naming->frames < profile->frames.len && lookup->queries.len < BATCH_FRAMES;
	     naming->frames++) {
		const struct frame_key *frame = &profile->frames.at[naming->frames].key;

		if (frame->image != image)
			continue;
		if (elf)
			lookup_add_offset(lookup, elf, frame->offset, naming->frames);
		else
			lookup_add(lookup, frame->offset, naming->frames);
	}
	lookup_sort(lookup);
	return lookup->queries.len;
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

static void check_reach(struct image *image)
{
	struct file_stamp now;
	struct stat st;

	if (image->kind != IMAGE_FILE) {
		image->out_of_reach = true;
		return;
	}
	if (!image->out_of_reach)
		image->out_of_reach = !image_stamp_path(image, 0, &now) ||
				      memcmp(&now, &image->stamp, sizeof(now)) != 0;
	if (!image->out_of_reach || !image->elf || sys_fstat(image->elf->fd, &st))
		return;
	/* Written over in place, it has the names of other code. */
	now = stamp_of(&st);
	if (memcmp(&now, &image->stamp, sizeof(now)) != 0)
		image_close(image);
}

static void save_jit_names(struct image *image, bool is_thorough)
{
	struct profile *profile = image->set->profile;
	struct lookup lookup = { 0 };

	if (image->jit_map < 0)
		image->jit_map = jit_map_open((i32)image->key.part);
	if (image->jit_map < 0)
		return;
	/* A runtime may write a name long after the code first ran. */
	if (is_thorough)
		image->naming.frames = 0;
	while (next_batch(&lookup, profile, &image->naming, image_row(image), NULL)) {
		names_from_jit_map(&lookup, image->jit_map);
		save_batch(&lookup, profile);
	}
	lookup_free(&lookup);
}

void image_save_names(struct image *image, bool is_thorough)
{
	struct profile *profile = image->set->profile;
	struct lookup lookup = { 0 };
	bool was_open;

	if (image->id == NONE || image->set->foreign)
		return;
	if (image->kind == IMAGE_ANON) {
		if (ENABLED(FEATURE_JIT))
			save_jit_names(image, is_thorough);
		return;
	}
	check_reach(image);
	if (!image->out_of_reach)
		return;
	was_open = image->elf;
	if (!was_open && image->failed_pid != image->pid)
		image_open(image, image->pid);
	while (image->elf &&
	       next_batch(&lookup, profile, &image->naming, image_row(image), image->elf)) {
		image_seek_debug(image, ANY_DEBUG_FILE);
		names_from_elf(&lookup, image->elf);
		save_batch(&lookup, profile);
	}
	lookup_free(&lookup);
	if (!was_open)
		image_close(image);
}

void image_set_save_names(struct image_set *images, bool with_kernel)
{
	struct lookup lookup = { 0 };

	for (struct image *image = images->all; image; image = image->next)
		image_save_names(image, with_kernel);
	image_set_sweep(images);
	if (!with_kernel || images->foreign || images->kernel != KERNEL_VISIBLE)
		return;
	while (next_batch(&lookup, images->profile, &images->kernel_naming, image_kernel_id(images),
			  NULL)) {
		names_from_kallsyms(&lookup, kallsyms_open_live(), true);
		save_batch(&lookup, images->profile);
	}
	lookup_free(&lookup);
}
