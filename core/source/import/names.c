//build: APPLET_IMPORT

/* What a recording says of its code: build ids, the kernel's place and its modules. */

#include "core/base/text.h"
#include "core/image/kallsyms.h"
#include "core/source/import/private.h"
#include "core/sys/clock.h"

#define BUILD_ID_BYTES 20
#define BUILD_ID_ROOM 24
#define MISC_BUILD_ID_SIZE (1U << 15)
#define MMAP2_EXTRA_BYTES 32
#define MAX_KERNEL_RANGES 4096

int data_take_build_id(struct perf_data *data, struct cursor *cursor)
{
	static const u8 zeros[BUILD_ID_BYTES];
	const u8 *start = cursor_take(cursor, sizeof(u32)), *id;
	u32 misc = (u32)cursor_uint(cursor, 2), bytes = (u32)cursor_uint(cursor, 2), row, path;
	char identity[2 * BUILD_ID_BYTES + 1] = "";
	u32 id_bytes = BUILD_ID_BYTES;
	struct cursor record;

	if (!cursor_take(cursor, (u64)bytes - RECORD_HEADER_BYTES) || cursor->failed)
		return 0;
	record = cursor_over(start, bytes, data->big_endian);
	cursor_take(&record, RECORD_HEADER_BYTES + sizeof(u32));
	id = cursor_take(&record, BUILD_ID_ROOM);
	path = profile_string(data->profile, cursor_text(&record));
	if (record.failed)
		return 0;
	if (misc & MISC_BUILD_ID_SIZE)
		id_bytes = MIN(id[BUILD_ID_BYTES], BUILD_ID_BYTES);
	else /* shorter ids were padded with zeros */
		while (id_bytes && !memcmp(id + id_bytes - 4, zeros, 4))
			id_bytes -= 4;
	for (u32 i = 0; i < id_bytes; i++)
		TEXT_APPEND(identity, "%02x", id[i]);
	row = path == NONE ? NONE : table_intern(&data->build_ids, &path);
	if (row == NONE ||
	    (data->build_ids.at[row].identity = profile_string(data->profile, identity)) == NONE)
		return err_memory(data->err);
	return 0;
}

/* From "/lib/modules/.../snd-pcm.ko.xz" or "[snd_pcm]". */
static u32 module_name(struct profile *profile, const char *path)
{
	char name[64];

	TEXT_COPY(name, path_base(path + (*path == '[')));
	name[strcspn(name, ".]")] = 0;
	for (char *dash; (dash = strchr(name, '-'));)
		*dash = '_';
	return profile_string(profile, name);
}

int data_take_kernel_mapping(struct perf_data *data, const u8 *record, u32 bytes)
{
	struct cursor cursor = cursor_over(record, bytes, data->big_endian);
	u32 type = cursor_u32(&cursor);
	struct kernel_range range = { 0 };
	const char *path;
	u64 offset;

	cursor_take(&cursor, 3 * sizeof(u32));
	range.start = cursor_u64(&cursor);
	range.length = cursor_u64(&cursor);
	offset = cursor_u64(&cursor);
	cursor_take(&cursor, type == PERF_RECORD_MMAP2 ? MMAP2_EXTRA_BYTES : 0);
	path = cursor_text(&cursor);
	if (cursor.failed || data->kernel.len == MAX_KERNEL_RANGES)
		return 0;
	range.length = MIN(range.length, ~range.start);
	if (text_after(path, "[kernel.kallsyms]")) {
		TEXT_COPY(data->anchor, strchr(path, ']') + 1);
		data->anchor_address = offset;
	} else if (strstr(path, ".ko") || (*path == '[' && !strchr(path, '.'))) {
		range.module = module_name(data->profile, path);
	}
	if (range.module && !range.start) /* its address was hidden from perf */
		return 0;
	if (range.module == NONE || !vec_reserve(&data->kernel, 1))
		return err_memory(data->err);
	data->kernel.at[data->kernel.len++] = range;
	return 0;
}

bool data_is_kernel_address(const struct perf_data *data, u64 address)
{
	/* The kernel's own range comes first or last. One whose addresses were hidden is empty. */
	vec_each(&data->kernel, range)
		if (address - range->start < range->length || (!range->module && !range->length))
			return true;
	return !data->kernel.len;
}

/* Each batch of methods keeps an image of its own, as a later one may reuse its addresses. */
static struct image_key generated_code(struct profile *profile, u32 batch)
{
	return (struct image_key){ .path = profile_string(profile, "[anon:jit-cache]"),
				   .kind = IMAGE_ANON,
				   .modified_ns = batch + 1ULL };
}

/* The ids come at the end of a recording, so the images get them afterwards. */
static bool identify_images(struct perf_data *data)
{
	struct profile *profile = data->profile, renamed = { 0 };

	vec_each(&profile->images, image) {
		u32 known = table_find(&data->build_ids, &image->key.path);
		u32 mapped = table_find(&data->mapped, &image->key.path);
		struct image_key key = image->key;

		if (mapped != NONE && data->mapped.at[mapped].is_generated)
			key = generated_code(profile, mapped);
		if (key.kind == IMAGE_FILE && !key.identity && known != NONE)
			key.identity = data->build_ids.at[known].identity;
		if (table_find(&profile->images, &key) != NONE)
			key = image->key;
		if (profile_image(&renamed, &key) == NONE) {
			profile_free(&renamed);
			return false;
		}
	}
	table_free(&profile->images);
	profile->images = renamed.images;
	return true;
}

/* By it a kallsyms of another boot is known. */
static bool save_anchor(struct perf_data *data)
{
	return !data->anchor_address || !data->anchor[0] ||
	       profile_name(data->profile, image_kernel_id(sink_images(data->sink)),
			    data->anchor_address, 0, data->anchor, "");
}

/* perf saves no names of the kernel. Those of the running one fit only if it made the recording. */
static bool was_recorded_in_this_boot(const struct perf_data *data)
{
	return data->anchor_address && data->anchor[0] && is_this_machine(&data->profile->run) &&
	       data_end_ns(data) + sys_clock(CLOCK_BOOTTIME) >= sys_clock(CLOCK_REALTIME) &&
	       kallsyms_agrees(kallsyms_open_live(), data->profile,
			       image_kernel_id(sink_images(data->sink)));
}

static bool save_live_kernel_names(struct perf_data *data)
{
	struct image_set *here = image_set_new(data->profile, false);

	if (!here || image_kernel_frame(here, data->anchor_address) == NONE) {
		image_set_free(here);
		return false;
	}
	image_set_save_names(here, true);
	image_set_free(here);
	return true;
}

static bool save_modules(struct perf_data *data)
{
	char module[64];

	vec_each(&data->kernel, range) {
		TEXT_COPY(module, profile_text(data->profile, range->module));
		if (*module &&
		    !profile_name(data->profile, image_kernel_id(sink_images(data->sink)),
				  range->start, range->length, "", module))
			return false;
	}
	return true;
}

int data_save_names(struct perf_data *data)
{
	if (data_save_simpleperf_names(data))
		return -1;
	if (!identify_images(data) || !save_anchor(data) ||
	    !(was_recorded_in_this_boot(data) ? save_live_kernel_names(data) : save_modules(data)))
		return err_memory(data->err);
	return 0;
}
