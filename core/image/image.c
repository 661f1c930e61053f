#include "core/base/file.h"
#include "core/base/text.h"
#include "core/image/image_private.h"
#include "core/sys/clock.h"
#include "core/sys/file.h"
#include "core/sys/memory.h"
#include "core/sys/process.h"

#define MAX_OPEN_IMAGES 64
#define MAX_OPEN_BYTES (3U << 20)
#define OPEN_FILE_BYTES 2048
/* A file stays open this many saves after its last process, in case it is deleted soon after. */
#define MAX_IDLE_SAVES 8
#define MAX_FAILURES 4 /* so that many processes with one missing file do not each seek it */

struct image_set *image_set_new(struct profile *profile, bool foreign)
{
	struct image_set *images = sys_alloc(sizeof(*images));

	if (images) {
		images->profile = profile;
		images->foreign = foreign;
		images->kernel_id = NONE;
		images->generated.profile = profile;
		images->generated.began_ns = sys_clock(CLOCK_BOOTTIME);
	}
	return images;
}

void image_set_open_with(struct image_set *images, image_opener *opener, void *user)
{
	images->opener = opener;
	images->opener_user = user;
}

struct generated_set *image_set_generated(struct image_set *images)
{
	return &images->generated;
}

void image_close(struct image *image)
{
	image->set->open_count -= image->elf != NULL;
	elf_close(image->elf);
	image->elf = NULL;
	if (ENABLED(FEATURE_DEBUG_FILES))
		image->debug_sought = 0;
}

static void destroy(struct image **link)
{
	struct image *image = *link;
	struct image_set *images = image->set;
	u32 row = table_find(&images->current, &image->key);

	if (row != NONE && images->current.at[row].image == image)
		table_remove(&images->current, row);
	*link = image->next;
	images->bytes -= sizeof(*image) + image->file_path_bytes;
	image_close(image);
	sys_free(image);
}

void image_set_free(struct image_set *images)
{
	if (!images)
		return;
	while (images->all)
		destroy(&images->all);
	if (ENABLED(FEATURE_JIT))
		generated_set_free(&images->generated);
	image_set_end_kernel_pass(images);
	table_free(&images->current);
	sys_free(images);
}

void image_set_sweep(struct image_set *images)
{
	for (struct image **link = &images->all; *link;) {
		struct image *image = *link;

		image->failures = 0;
		if (!image->references && (!image->elf || ++image->idle_saves > MAX_IDLE_SAVES)) {
			image_save_names(image, true);
			destroy(link);
		} else {
			link = &image->next;
		}
	}
}

static size_t open_bytes(const struct image_set *images)
{
	size_t bytes = 0;

	for (const struct image *image = images->all; image; image = image->next)
		bytes += elf_memory_bytes(image->elf);
	return bytes;
}

size_t image_set_bytes(const struct image_set *images)
{
	/* Only the unwinder's indexes make an open file large. */
	return images->bytes + table_bytes(&images->current) +
	       (ENABLED(FEATURE_JIT) ? generated_set_bytes(&images->generated) : 0) +
	       (ENABLED(UNWIND_TABLE) ? open_bytes(images) : images->open_count * OPEN_FILE_BYTES);
}

static void make_room(struct image_set *images)
{
	while (images->open_count >= MAX_OPEN_IMAGES ||
	       (ENABLED(UNWIND_TABLE) && images->open_count > MAX_OPEN_IMAGES / 8 &&
		open_bytes(images) > MAX_OPEN_BYTES)) {
		struct image *oldest = NULL;

		for (struct image *image = images->all; image; image = image->next)
			if (image->elf && (!oldest || image->last_use < oldest->last_use))
				oldest = image;
		if (!oldest)
			return;
		image_save_names(oldest, true);
		image_close(oldest);
	}
}

static void open_foreign(struct image *image)
{
	struct image_set *images = image->set;

	if (image->elf || image->failures || image->kind == IMAGE_ANON)
		return;
	make_room(images);
	image->elf = images->opener(images->opener_user, image->path, image->identity);
	images->open_count += image->elf != NULL;
	image->failures = !image->elf;
}

struct elf_file *image_elf(struct image *image, i32 pid)
{
	struct image_set *images = image->set;

	image->last_use = ++images->uses;
	if (ENABLED(APPLET_IMPORT) && images->opener)
		open_foreign(image);
	if (!image->elf && !image_set_is_foreign(images) && image->kind != IMAGE_ANON &&
	    image->failures < MAX_FAILURES && !(image->identified && image->failed_pid == pid)) {
		make_room(images);
		image_open(image, pid);
	}
	return image->elf;
}

bool image_add_debug_file(struct image *image)
{
	if (!image->elf || image->elf->debug || image->kind != IMAGE_FILE ||
	    image_set_is_foreign(image->set))
		return false;
	image_seek_debug(image, MAX_READ_WHILE_SAMPLING);
	return image->elf->debug;
}

enum image_kind image_kind_of(const char *path)
{
	if (text_after(path, "[v") || !strcmp(path, "[sigpage]") || !strcmp(path, "[uprobes]"))
		return IMAGE_SPECIAL;
	if (!path[0] || path[0] == '[' || text_after(path, "//") || text_after(path, "/dev/zero") ||
	    text_after(path, "/dev/ashmem") || text_after(path, "/anon_hugepage") ||
	    text_after(path, "/SYSV"))
		return IMAGE_ANON;
	return IMAGE_FILE;
}

/* Such a file holds either a library or what a JIT compiler wrote. */
static bool is_shared_memory(const char *path)
{
	return text_after(path, "/memfd:") || text_after(path, "/dev/shm/") ||
	       text_after(path, "/run/shm/");
}

static bool may_be_in_apk(const struct mapping_record *mapping, const char *path)
{
	return ENABLED(FEATURE_APK) && mapping->file_offset &&
	       (text_ends_with(path, ".apk") || text_ends_with(path, ".zip") ||
		text_ends_with(path, ".jar"));
}

/* A file can be rewritten in place, and a new file often gets the inode of one just deleted. */
static bool was_rewritten(const struct image *image, const struct mapping_record *mapping)
{
	struct file_stamp now;

	return image->kind == IMAGE_FILE && !image_set_is_foreign(image->set) &&
	       !mapping->build_id_bytes &&
	       (image_stamp_path(image, mapping->pid, &now) || image_stamp_path(image, 0, &now)) &&
	       (!mapping->inode || (u32)mapping->inode == (u32)now.inode) &&
	       (image->identified ? memcmp(&now, &image->stamp, sizeof(now)) != 0
				  : image_predates(image, &now));
}

static void note_mapping(struct image *image, const struct mapping_record *mapping)
{
	image->pid = mapping->pid;
	image->start = mapping->start;
	image->length = mapping->length;
	image->file_offset = mapping->file_offset;
}

static struct image *create(struct image_set *images, const struct mapping_record *mapping,
			    const char *path, size_t spare_bytes)
{
	size_t length = strlen(path);
	struct image *image = sys_alloc(sizeof(*image) + length + 1 + spare_bytes);

	if (!image)
		return NULL;
	image->set = images;
	image->next = images->all;
	images->all = image;
	images->bytes += sizeof(*image) + length;
	image->serial = ++images->serials;
	note_mapping(image, mapping);
	image->id = NONE;
	image->mapped_ns = mapping->time_ns;
	image->file_path_bytes = (u32)length;
	memcpy(image->path, path, length + 1);
	return image;
}

static struct image *find_or_create(struct image_set *images, const struct mapping_record *mapping,
				    enum image_kind kind, const char *path)
{
	bool in_apk = !image_set_is_foreign(images) && may_be_in_apk(mapping, path);
	struct image_row_key key = { hash_bytes(HASH_START, path, strlen(path)) };
	struct image *image;
	u32 row;

	if (kind == IMAGE_FILE) {
		key.hash = hash_bytes(key.hash, mapping->build_id, mapping->build_id_bytes);
		key.device = mapping->device;
		key.inode = mapping->inode;
		key.part = in_apk ? mapping->file_offset : 0;
	} else {
		key.part = kind == IMAGE_ANON ? (u32)mapping->pid : mapping->start > UINT32_MAX;
	}
	row = table_find(&images->current, &key);
	if (row != NONE && !was_rewritten(images->current.at[row].image, mapping))
		return images->current.at[row].image;
	image = create(images, mapping, path, in_apk ? sizeof(struct apk_member) : 0);
	row = image ? table_intern(&images->current, &key) : NONE;
	if (row == NONE)
		return NULL;
	images->current.at[row].image = image;
	image->key = key;
	image->kind = (u8)kind;
	if (kind == IMAGE_FILE)
		build_id_format(image->identity, mapping->build_id, mapping->build_id_bytes);
	if (in_apk)
		image_enter_apk(image, mapping->file_offset);
	return image;
}

struct image *image_get(struct image_set *images, const struct mapping_record *mapping, u64 *bias)
{
	static const char deleted[] = " (deleted)";
	char path[MAX_NAME_BYTES];
	struct image *image;
	enum image_kind kind;

	TEXT_COPY(path, mapping->path);
	if (text_ends_with(path, deleted))
		path[strlen(path) - strlen(deleted)] = 0;
	kind = image_kind_of(path);
	image = find_or_create(images, mapping, kind,
			       !path[0] || text_after(path, "//") ? PLAIN_ANON : path);
	if (ENABLED(FEATURE_JIT) && image && is_shared_memory(path) &&
	    !image_elf(image, mapping->pid) && !mapping->build_id_bytes)
		image = find_or_create(images, mapping, IMAGE_ANON, path);
	if (!image)
		return NULL;
	note_mapping(image, mapping);
	*bias = image->kind == IMAGE_ANON ? 0 : 0 - mapping->start;
	if (image->kind == IMAGE_FILE)
		*bias += mapping->file_offset - image->member_offset;
	return image_hold(image);
}

struct image *image_hold(struct image *image)
{
	image->references++;
	image->idle_saves = 0;
	return image;
}

void image_release(struct image *image)
{
	if (image)
		image->references--;
}

static void describe_file(const struct image *image)
{
	struct profile *profile = image->set->profile;

	if (image->kind == IMAGE_FILE &&
	    (image->was_read || image->identity_kind == IDENTITY_UNREADABLE))
		profile_file(profile, image->id, image->identity_kind, image->code_shift);
}

u32 image_row(struct image *image)
{
	struct profile *profile = image->set->profile;
	struct image_key key = { .kind = image->kind };

	if (image->id != NONE && image->generation == profile->generation)
		return image->id;
	key.path = profile_string(profile, image->path);
	key.identity = profile_string(profile, image->identity);
	if (image->kind == IMAGE_ANON)
		key.owner = (u32)image->key.part;
	if (!image->identity[0] || image->identity_kind != IDENTITY_BUILD_ID) {
		key.size = image->stamp.size;
		key.modified_ns = image->stamp.modified_ns;
	}
	image->generation = profile->generation;
	image->id = profile_image(profile, &key);
	describe_file(image);
	return image->id;
}

u32 image_id(struct image *image, i32 pid)
{
	if (!image->identified) {
		image_elf(image, pid);
		image->identified = true;
	}
	image->pid = pid;
	return image_row(image);
}

u32 image_kernel_id(struct image_set *images)
{
	struct profile *profile = images->profile;

	if (images->kernel_id == NONE || images->kernel_generation != profile->generation) {
		struct image_key key = { .path = profile_string(profile, "[kernel]"),
					 .kind = IMAGE_KERNEL,
					 .identity =
						 profile_string(profile, profile->run.boot_id) };

		images->kernel_id = profile_image(profile, &key);
		images->kernel_generation = profile->generation;
	}
	return images->kernel_id;
}

static void probe_kernel(struct image_set *images)
{
	int shown =
		image_set_is_foreign(images) ? 1 : kallsyms_shows_addresses(kallsyms_open_live());
	char level[16];

	/* A kernel built without kallsyms keeps no secret from root, who may have its vmlinux. */
	images->kernel =
		shown > 0 || (shown == -ENOENT && !sys_user()) ? KERNEL_VISIBLE : KERNEL_HIDDEN;
	if (shown > 0)
		return;
	if (file_read_text(level, sizeof(level), "/proc/sys/kernel/kptr_restrict") <= 0)
		TEXT_COPY(level, "unknown");
	finding_add(&images->profile->findings, FINDING_KERNEL_HIDDEN, SEVERITY_NOTE,
		    shown == -ENOENT ? "enable CONFIG_KALLSYMS, or give --symfs the vmlinux"
				     : "record as root, after: sysctl kernel.kptr_restrict=1",
		    "kernel samples have no names: /proc/kallsyms %s (kernel.kptr_restrict is %s)",
		    shown ? "cannot be read" : "hides its addresses", level);
}

u32 image_kernel_frame(struct image_set *images, u64 address)
{
	/* Each file of a series needs the finding. */
	if (images->kernel == KERNEL_UNTRIED ||
	    (images->kernel == KERNEL_HIDDEN &&
	     images->kernel_generation != images->profile->generation))
		probe_kernel(images);
	return profile_frame(images->profile, image_kernel_id(images),
			     images->kernel == KERNEL_VISIBLE ? address : 0);
}

const char *image_path(const struct image *image)
{
	return image->path;
}

enum image_kind image_kind(const struct image *image)
{
	return image->kind;
}

bool image_may_be_generated(const struct image *image)
{
	return image->kind != IMAGE_SPECIAL && !image_set_is_foreign(image->set) &&
	       !image->identity[0];
}

u32 image_serial(const struct image *image)
{
	return image->serial;
}
