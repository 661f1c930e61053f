#pragma once

/* What the files behind image.h share. */

#include "core/image/files.h"
#include "core/image/generated/generated.h"
#include "core/image/image.h"
#include "core/image/kallsyms.h"
#include "core/image/ration.h"

#define MAX_READ_WHILE_SAMPLING (8U << 20)

struct image_row {
	struct image_row_key {
		u64 hash; /* of the path and the build id */
		u64 device, inode;
		u64 part; /* what tells apart images of one path: a pid, an offset or a word size */
	} key;
	struct image *image;
};

/* How far the profile's frames have been searched for names to save. */
struct naming {
	u32 generation, frames;
	struct ration ration;
};

struct image {
	struct image_set *set;
	struct image *next;
	struct image_row_key key;
	struct elf_file *elf;
	struct file_stamp stamp;
	u64 start, length, file_offset; /* of its last mapping */
	u64 member_offset;              /* in an APK */
	u64 mapped_ns;                  /* by the monotonic clock, or 0 */
	u64 code_shift;
	u64 last_use;
	struct naming naming;
	u32 references, serial;
	u32 id, generation;  /* in the profile */
	i32 pid;             /* the last process seen to map it */
	i32 failed_pid;      /* through which it could not be opened */
	u32 debug_sought;    /* the `max_read` of the last search for its debug file */
	u32 file_path_bytes; /* less than the whole path for a member of an APK */
	u8 kind;
	u8 idle_saves;
	u8 failures; /* to open it, since the last save */
	bool identified;
	bool was_read; /* as an ELF file */
	u8 identity_kind;
	char identity[BUILD_ID_TEXT_BYTES];
	char path[];
};

struct image_set {
	struct profile *profile;
	TABLE(struct image_row) current;
	struct image *all; /* also those that newer files have displaced */
	size_t bytes;
	u64 uses;
	u32 serials, open_count;
	u32 kernel_id, kernel_generation;
	struct naming kernel_naming;
	struct kernel_pass *kernel_pass; /* one that is under way */
	struct generated_set generated;
	enum { KERNEL_UNTRIED, KERNEL_VISIBLE, KERNEL_HIDDEN } kernel;
	bool foreign;
	bool is_kernel_late; /* the pass was still under way at the last write */
	image_opener *opener;
	void *opener_user;
};

static inline bool image_set_is_foreign(const struct image_set *images)
{
	return ENABLED(APPLET_IMPORT) && images->foreign;
}

/* Opens image->elf as `pid` sees it. The first time, that settles its identity. */
void image_open(struct image *image, i32 pid);
/* Opens it from `path` if that is the file which was mapped, and says whether it is. */
bool image_try_path(struct image *image, const char *path);
void image_open_by_links(struct image *image, i32 pid);
void image_copy_from_process(struct image *image, i32 pid);
/* The stamp of the file that its path leads to now, for `pid` or, with 0, for this process. */
bool image_stamp_path(const struct image *image, i32 pid, struct file_stamp *stamp);
/* Whether a file was written after the mapping was made, and so is not what was mapped. */
bool image_predates(const struct image *image, const struct file_stamp *stamp);
/* Appends to the path the member of an APK that holds a file offset. */
bool image_enter_apk(struct image *image, u64 offset);
void image_seek_debug(struct image *image, u32 max_read);
void image_close(struct image *image);
u32 image_row(struct image *image); /* the profile's id for it, once it is identified */
void image_save_names(struct image *image, bool is_urgent);
void image_set_end_kernel_pass(struct image_set *images);
void image_set_sweep(struct image_set *images);
