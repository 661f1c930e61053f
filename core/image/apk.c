//kconfig: config FEATURE_APK
//kconfig:	bool "Name code in libraries mapped from an APK"
//kconfig:	default SET_ANDROID
#include "core/base/cursor.h"
#include "core/image/files.h"

/* The records of a zip file, by PKWARE's APPNOTE.TXT. Android does not load zip64 libraries. */
#define END_MAGIC "PK\5\6"
#define ENTRY_MAGIC 0x02014b50
#define LOCAL_MAGIC 0x04034b50
#define END_BYTES 22
#define LOCAL_BYTES 30
#define MAX_COMMENT_BYTES 65535
#define MAX_DIRECTORY_BYTES (16U << 20)
#define ENTRY_BYTES 46
#define METHOD_STORED 0

/* Where the central directory starts and ends, from the last record of the file. */
static bool find_directory(const struct elf_file *zip, u64 *start, u64 *end)
{
	u64 tail_bytes = MIN(zip->bytes, END_BYTES + MAX_COMMENT_BYTES);
	byte_buffer tail = { 0 };
	bool found = false;

	elf_load(zip, zip->bytes - tail_bytes, tail_bytes, SIZE_MAX, &tail);
	for (u32 after = tail.len; !found && after >= END_BYTES; after--) {
		struct cursor in = cursor_over(tail.at + after - END_BYTES, END_BYTES, false);
		u32 bytes;

		if (memcmp(cursor_take(&in, 12), END_MAGIC, 4) != 0)
			continue;
		bytes = cursor_u32(&in);
		*start = cursor_u32(&in);
		*end = *start + bytes;
		found = bytes <= MAX_DIRECTORY_BYTES && *end <= zip->bytes &&
			cursor_uint(&in, 2) <= tail.len - after;
	}
	vec_free(&tail);
	return found;
}

/* The local header has its own extra field, which is where zipalign puts its padding. */
static bool locate_data(const struct elf_file *zip, u64 header_at, struct apk_member *member)
{
	u8 header[LOCAL_BYTES];
	struct cursor in =
		cursor_over(header, elf_read(zip, header_at, header, LOCAL_BYTES), false);
	u32 magic = cursor_u32(&in);

	cursor_take(&in, 22);
	member->offset = header_at + LOCAL_BYTES + cursor_uint(&in, 2);
	member->offset += cursor_uint(&in, 2);
	return !in.failed && magic == LOCAL_MAGIC && member->offset + member->bytes <= zip->bytes;
}

bool apk_find(int fd, u64 file_bytes, const char *name, u64 offset, struct apk_member *member)
{
	const struct elf_file zip = { .fd = fd,
				      .bytes = file_bytes }; /* only for its bounded reads */
	u8 entry[ENTRY_BYTES + sizeof(member->name)];
	u64 at, end;

	if (!find_directory(&zip, &at, &end))
		return false;
	while (at < end) {
		struct cursor in =
			cursor_over(entry, elf_read(&zip, at, entry, sizeof(entry)), false);
		u64 method, name_bytes, header_at;
		const u8 *entry_name;

		if (cursor_u32(&in) != ENTRY_MAGIC)
			return false;
		cursor_take(&in, 6);
		method = cursor_uint(&in, 2);
		cursor_take(&in, 12);
		member->bytes = cursor_u32(&in);
		name_bytes = cursor_uint(&in, 2);
		at += ENTRY_BYTES + name_bytes + cursor_uint(&in, 2);
		at += cursor_uint(&in, 2);
		cursor_take(&in, 8);
		header_at = cursor_u32(&in);
		entry_name = cursor_take(&in, name_bytes);
		if (in.failed || method != METHOD_STORED || name_bytes >= sizeof(member->name))
			continue;
		memcpy(member->name, entry_name, name_bytes);
		member->name[name_bytes] = 0;
		if (name ? strcmp(name, member->name) != 0 : header_at > offset)
			continue;
		if (locate_data(&zip, header_at, member) &&
		    (name || offset - member->offset < member->bytes))
			return true;
	}
	return false;
}
