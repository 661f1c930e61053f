#pragma once

/* Code as processes map it while they are recorded: what it is, and how to read it. */

#include "core/profile/profile.h"

struct image;
struct image_set;
struct elf_file;
struct generated_set;

/* One executable mapping, as the kernel reports it. */
struct mapping_record {
	i32 pid;
	u64 start, length, file_offset;
	const char *path;  /* also //anon, [vdso], "" or a name that ends in " (deleted)" */
	u64 device, inode; /* 0 when unknown; device is major << 32 | minor */
	const u8 *build_id;
	u32 build_id_bytes; /* 0 when unknown */
	u64 time_ns;        /* by the monotonic clock; 0 when unknown */
};

#define PLAIN_ANON "[anon]" /* the path of memory that the kernel has no name for */

enum image_kind image_kind_of(const char *path);

/* `foreign` images come from another machine's recording, so no file here is asked about them. */
struct image_set *image_set_new(struct profile *profile, bool foreign);
/* Finds the file of a foreign image, whose build id may be "". The set closes it. */
typedef struct elf_file *image_opener(void *user, const char *path, const char *identity);
void image_set_open_with(struct image_set *images, image_opener *opener, void *user);
void image_set_free(struct image_set *images);
size_t image_set_bytes(const struct image_set *images);
struct generated_set *image_set_generated(struct image_set *images);

/*
 * The image behind a mapping, shared by all who map it, or NULL when memory has run out. Cheap:
 * most images are never sampled. An address in the mapping has the frame offset address + *bias.
 */
struct image *image_get(struct image_set *images, const struct mapping_record *mapping, u64 *bias);
struct image *image_hold(struct image *image);
void image_release(struct image *image); /* once for each image_get and image_hold */

/* The profile's id for it, or NONE. The first call identifies the file, as `pid` sees it. */
u32 image_id(struct image *image, i32 pid);
u32 image_kernel_id(struct image_set *images);
/* The frame of a kernel address. Where this user may not see those, all have one frame, at 0. */
u32 image_kernel_frame(struct image_set *images, u64 address);
const char *image_path(const struct image *image);
enum image_kind image_kind(const struct image *image);
/* After image_id: it may be memory that a compiler writes to, since it is no ELF file. */
bool image_may_be_generated(const struct image *image);
u32 image_serial(const struct image *image); /* never reused, for caches */
/* Its ELF file, the vdso's included, or NULL. Valid until the next call on any image. */
struct elf_file *image_elf(struct image *image, i32 pid);
/* Looks once for the separate debug file of that, and says whether this call added one. */
bool image_add_debug_file(struct image *image);

/*
 * Saves in the profile the names of its frames; call it before each write. Unless `is_thorough`,
 * it holds itself to a small share of the CPU, and leaves the rest for a later call.
 */
void image_set_save_names(struct image_set *images, bool is_thorough);
/*
 * Does some of that between writes, before files are replaced. It may be called at any rate.
 * Returns true once kernel names have come that the last write had to do without.
 */
bool image_set_name_ahead(struct image_set *images, bool with_kernel);
