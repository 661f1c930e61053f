//kconfig: config FEATURE_DEBUG_FILES
//kconfig:	bool "Find separate debug files, and search --symfs trees by build id"
//kconfig:	default SET_DEFAULT
#include <limits.h>

#include "core/base/cursor.h"
#include "core/base/text.h"
#include "core/image/files.h"
#include "core/store/layout.h"

#define DEBUG_DIR "/usr/lib/debug"

struct debug_link {
	char name[NAME_MAX + 1];
	u32 crc, max_read;
};

static bool read_link(const struct elf_file *elf, struct debug_link *link)
{
	const struct elf_section *section = elf_section_named(elf, ".gnu_debuglink");
	u8 bytes[sizeof(link->name) + 2 * sizeof(link->crc)];
	struct cursor in;

	if (!section)
		return false;
	in = cursor_over(
		bytes,
		elf_read(elf, section->offset, bytes, (size_t)MIN(section->bytes, sizeof(bytes))),
		elf->big_endian);
	TEXT_COPY(link->name, cursor_text(&in));
	cursor_take(&in, (u64)(bytes - in.at) & 3);
	link->crc = cursor_u32(&in);
	return !in.failed && link->name[0] && !strchr(link->name, '/');
}

static bool has_crc(const struct elf_file *file, const struct debug_link *link)
{
	u8 chunk[8192];
	u32 crc = 0;
	size_t got;

	if (file->bytes > link->max_read)
		return false;
	for (u64 at = 0; (got = elf_read(file, at, chunk, sizeof(chunk))); at += got)
		crc = layout_crc(crc, chunk, got);
	return crc == link->crc;
}

static bool try_file(struct elf_file *elf, const char *path, const struct debug_link *link)
{
	struct file_stamp stamp;
	struct elf_file *file;

	if (elf_open_path(&file, path, &stamp))
		return false;
	/* A link often has the binary's own name, and then first leads back to the binary. */
	if (!elf_section_named(file, ".gnu_debuglink") || file->bytes != elf->bytes)
		if (elf->build_id[0] && file->build_id[0] ? !strcmp(elf->build_id, file->build_id)
							  : link && has_crc(file, link))
			elf->debug = file;
	if (!elf->debug)
		elf_close(file);
	return elf->debug;
}

void debug_path_of_build_id(char *path, const char *root, const char *id)
{
	text_format(path, PATH_MAX, "%s" DEBUG_DIR "/.build-id/%.2s/%s.debug", root, id, id + 2);
}

/* The places are those of GDB's manual, under "Separate Debug Files". */
bool elf_find_debug(struct elf_file *elf, const char *root, const char *path, u32 max_read,
		    char *found)
{
	static const char *const by_link[] = { "%s%.*s%s", "%s%.*s.debug/%s",
					       "%s" DEBUG_DIR "%.*s%s" };
	struct debug_link link = { .max_read = max_read };

	if (elf->debug)
		return false;
	if (elf->build_id[0]) {
		debug_path_of_build_id(found, root, elf->build_id);
		if (try_file(elf, found, NULL))
			return true;
	}
	if (!read_link(elf, &link))
		return false;
	for (size_t i = 0; i < ARRAY_LEN(by_link); i++) {
		text_format(found, PATH_MAX, by_link[i], root, (int)(path_base(path) - path), path,
			    link.name);
		if (try_file(elf, found, &link))
			return true;
	}
	return false;
}

/* Linkers put each segment at the next offset that is congruent with its address. */
void elf_restore_offsets(struct elf_file *debug)
{
	u64 end = 0;

	vec_each(&debug->segments, segment) {
		if (segment->type != PT_LOAD)
			continue;
		segment->offset =
			end + ((segment->address - end) & (MAX(segment->alignment, 1) - 1));
		segment->bytes = segment->memory_bytes;
		end = segment->offset + segment->bytes;
	}
	debug->lacks_code = true;
}
