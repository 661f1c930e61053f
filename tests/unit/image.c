/* The collector's view of files, with this test's own program as the file. */
#include "core/image/image.h"

#include <sys/sendfile.h>

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/image/elf.h"
#include "core/image/symbolizer.h"
#include "core/sys/file.h"
#include "core/sys/process.h"
#include "tests/support/check.h"

static long allocations_left = -1; /* the one that makes it 0 fails */

void *__real_sys_alloc(size_t bytes);
void *__real_sys_realloc(void *block, size_t bytes);

void *__wrap_sys_alloc(size_t bytes)
{
	return --allocations_left ? __real_sys_alloc(bytes) : NULL;
}

void *__wrap_sys_realloc(void *block, size_t bytes)
{
	return --allocations_left ? __real_sys_realloc(block, bytes) : NULL;
}

/* Returns the copy's inode. */
static u64 copy_self(const char *path)
{
	int from = sys_open(AT_FDCWD, "/proc/self/exe", O_RDONLY, 0);
	int to = sys_open(AT_FDCWD, path, O_WRONLY | O_CREAT, 0600);
	struct stat st;

	CHECK(sendfile(to, from, NULL, 1 << 30) > 0 && !sys_fstat(to, &st));
	sys_close(from);
	sys_close(to);
	return st.st_ino;
}

static struct image *map(struct image_set *images, const char *name, u64 inode)
{
	char path[4200];
	struct mapping_record mapping = { .pid = sys_pid(), .path = path, .inode = inode };
	u64 bias;

	CHECK(!sys_realpath(".", path) && TEXT_APPEND(path, "/%s", name));
	return image_get(images, &mapping, &bias);
}

/* The frame of the program's entry point, or NONE. */
static u32 sample(struct profile *profile, struct image *image)
{
	u32 id = image ? image_id(image, sys_pid()) : NONE;
	struct elf_file *elf = image ? image_elf(image, sys_pid()) : NULL;
	const struct elf_segment *code = elf ? elf_segment_at(elf, elf->entry) : NULL;

	return code ? profile_frame(profile, id, elf->entry - code->address + code->offset) : NONE;
}

static bool is_entry_point(struct profile *profile, u32 frame)
{
	struct err err;
	struct symbolizer *symbolizer = symbolizer_new(NULL, &err);
	const struct frame_name *names =
		symbolizer ? symbolizer_name_frames(symbolizer, profile, &err) : NULL;
	const char *name =
		names && frame != NONE ? symbolizer_text(symbolizer, names[frame].name) : "";
	bool is_named = name[0];

	CHECK(!is_named || text_ends_with(name, "_start"));
	symbolizer_free(symbolizer);
	return is_named;
}

static u32 open_descriptors(void)
{
	struct dir dir;
	u32 count = 0;

	for (dir_open(&dir, "/proc/self/fd"); dir_next(&dir);)
		count++;
	dir_close(&dir);
	return count;
}

TEST(many_files_take_few_descriptors_and_are_let_go)
{
	struct profile profile = { 0 };
	struct image_set *images = image_set_new(&profile, false);
	u32 before = open_descriptors();
	u64 inode = copy_self("code");
	char name[16];

	for (int i = 0; i < 200; i++) {
		struct image *image;

		TEXT_FORMAT(name, "link%d", i);
		CHECK(!sys_symlink("code", name));
		image = map(images, name, inode);
		CHECK(sample(&profile, image) != NONE);
		image_release(image);
	}
	CHECK(open_descriptors() <= before + 64);
	for (int i = 0; i < 20; i++)
		image_set_save_names(images, false);
	CHECK_EQ(open_descriptors(), before);
	CHECK_EQ(profile.names.len, 200);
	image_set_free(images);
	profile_free(&profile);
}

TEST(a_file_of_another_inode_gives_no_names)
{
	struct profile profile = { 0 };
	struct image_set *images = image_set_new(&profile, false);
	u64 inode = copy_self("code");
	u32 right = sample(&profile, map(images, "code", inode));
	u32 other = image_id(map(images, "code", inode + 1), sys_pid());
	u32 wrong = profile_frame(&profile, other, profile.frames.at[right].key.offset);

	CHECK(is_entry_point(&profile, right) && !is_entry_point(&profile, wrong));
	CHECK(finding_of(&profile.findings, FINDING_IMAGE_CHANGED));
	image_set_free(images);
	profile_free(&profile);
}

TEST(names_are_saved_again_after_the_profile_starts_afresh)
{
	struct profile profile = { 0 };
	struct image_set *images = image_set_new(&profile, false);
	struct image *image = map(images, "code", copy_self("code"));

	sample(&profile, image);
	sys_unlink(AT_FDCWD, "code", 0);
	for (int round = 0; round < 2; round++) {
		u32 frame = sample(&profile, image);

		image_set_save_names(images, true);
		CHECK(is_entry_point(&profile, frame));
		profile_forget(&profile);
	}
	image_set_free(images);
	profile_free(&profile);
}

/* The name of a kernel address, from a profile that has saved one other and this kallsyms. */
static void check_kallsyms_copy(const char *kallsyms, const char *name, const char *reason)
{
	struct profile profile = { .run = { .boot_id = "long ago" } };
	struct image_set *images = image_set_new(&profile, true);
	u32 frame = image_kernel_frame(images, 0xc0200010);
	u32 thread = profile_thread(&profile, &(struct thread_key){ 1, 1 });
	u32 context = profile_context(&profile, thread, 0, profile_event(&profile, "e", 0, 1));
	int fd = sys_open(AT_FDCWD, "kallsyms", O_WRONLY | O_CREAT | O_TRUNC, 0600);
	const word_list symfs = { (const char *[]){ "." }, 1, 1 };
	struct err err;
	struct symbolizer *symbolizer = symbolizer_new(&symfs, &err);
	const struct finding *finding;

	CHECK(!file_write_all(fd, kallsyms, strlen(kallsyms)));
	sys_close(fd);
	profile_name(&profile, image_kernel_id(images), 0xc0100000, 16, "saved", "");
	profile_count(&profile, profile_stack(&profile, NONE, frame), context, 1, 1);
	frame = symbolizer_name_frames(symbolizer, &profile, &err)[frame].name;
	CHECK_STR(symbolizer_text(symbolizer, frame), name);
	finding = finding_of(&profile.findings, FINDING_UNNAMED_CODE);
	CHECK_CONTAINS(finding ? finding->message : "no finding", reason);
	symbolizer_free(symbolizer);
	image_set_free(images);
	profile_free(&profile);
}

TEST(a_kallsyms_of_another_boot_is_refused)
{
	check_kallsyms_copy("c0100000 T saved\r\nc0200000 T wanted\r\n", "wanted", "no finding");
	check_kallsyms_copy("c0100000 T other\nc0200000 T saved\nc0300000 T wanted\n", "",
			    "--symfs is of another boot");
}

TEST(any_allocation_may_fail)
{
	u64 inode = copy_self("code");
	bool is_named = false;

	for (long failing = 1; allocations_left <= 0; failing++) {
		struct profile profile = { 0 };
		struct image_set *images;

		allocations_left = failing;
		images = image_set_new(&profile, false);
		if (images) {
			u32 frame = sample(&profile, map(images, "code", inode));

			image_set_save_names(images, true);
			is_named = is_entry_point(&profile, frame);
		}
		image_set_free(images);
		profile_free(&profile);
	}
	CHECK(is_named);
}
