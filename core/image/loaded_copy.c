//build: FEATURE_DELETED_FILES
/*
 * Rebuilds a deleted library from the memory of a process, which is all of it that an ordinary user
 * can reach. That holds its exported names and its unwind tables.
 */
#include <limits.h>

#include "core/base/text.h"
#include "core/image/identity.h"
#include "core/image/image_private.h"
#include "core/sys/file.h"
#include "core/sys/memory.h"

#define PAGE_BYTES 4096
#define MAX_CODE_SHIFT (128U << 10) /* lld loads code a page of up to 64 KiB past its offset */
#define MAX_COPY_BYTES (8U << 20)

/* Another library may have been loaded in its place since. */
static bool is_still_mapped(const struct image *image, i32 pid)
{
	char link[80], target[PATH_MAX];

	TEXT_FORMAT(link, "/proc/%d/map_files/%llx-%llx", pid, image->start,
		    image->start + image->length);
	sys_readlink(link, target, sizeof(target));
	return text_after(path_base(target), path_base(image->path));
}

/* Its headers lie before its code, at the `base` that the loader added to its addresses. */
static struct elf_file *find_headers(const struct image *image, i32 pid, u64 *base)
{
	for (u32 shift = 0; shift <= MAX_CODE_SHIFT; shift += PAGE_BYTES) {
		struct elf_file *elf;
		u8 magic[SELFMAG];

		*base = image->start - image->file_offset - shift;
		if (!read_process(pid, *base, magic, sizeof(magic)) ||
		    memcmp(magic, ELFMAG, SELFMAG) != 0)
			continue;
		if (elf_open(&elf, open_process_memory(pid), *base, MAX_COPY_BYTES))
			break;
		if (elf->type == ET_DYN && elf_code_shift(elf) == shift)
			return elf;
		elf_close(elf); /* the page of the headers may be mapped again, with the code */
	}
	return NULL;
}

/* glibc's loader turns the addresses in the dynamic segment into those of the process. */
static void undo_relocation(u8 *dynamic, u64 bytes, bool is_64, u64 bias)
{
	for (u64 at = 0; is_64 && at + sizeof(Elf64_Dyn) <= bytes; at += sizeof(Elf64_Dyn)) {
		Elf64_Dyn entry;

		memcpy(&entry, dynamic + at, sizeof(entry));
		entry.d_un.d_ptr -= entry.d_un.d_ptr - bias < MAX_COPY_BYTES ? bias : 0;
		memcpy(dynamic + at, &entry, sizeof(entry));
	}
	for (u64 at = 0; !is_64 && at + sizeof(Elf32_Dyn) <= bytes; at += sizeof(Elf32_Dyn)) {
		Elf32_Dyn entry;

		memcpy(&entry, dynamic + at, sizeof(entry));
		entry.d_un.d_ptr -= entry.d_un.d_ptr - bias < MAX_COPY_BYTES ? (u32)bias : 0;
		memcpy(dynamic + at, &entry, sizeof(entry));
	}
}

/* The process's own data is none of our business. */
static bool is_wanted(const struct elf_segment *segment)
{
	return segment->type == PT_DYNAMIC ||
	       (segment->type == PT_LOAD && !(segment->flags & PF_W));
}

static struct elf_file *copy_segments(const struct elf_file *headers, u64 bias)
{
	struct elf_file *elf = NULL;
	u64 bytes = PAGE_BYTES;
	u8 *copy;

	vec_each(&headers->segments, segment)
		if (is_wanted(segment))
			bytes = MAX(bytes, MIN(segment->offset, MAX_COPY_BYTES) + segment->bytes);
	copy = bytes < MAX_COPY_BYTES ? sys_alloc((size_t)bytes) : NULL;
	if (!copy)
		return NULL;
	vec_each(&headers->segments, segment) {
		size_t count = is_wanted(segment) ? (size_t)segment->bytes : 0;

		if (count && sys_pread(headers->fd, copy + segment->offset, count,
				       bias + segment->address) != (long)count) {
			sys_free(copy);
			return NULL;
		}
		if (segment->type == PT_DYNAMIC)
			undo_relocation(copy + segment->offset, segment->bytes, headers->is_64,
					bias);
	}
	elf_open_memory(&elf, copy, (size_t)bytes);
	if (elf) /* they were not loaded */
		elf->sections.len = 0;
	return elf;
}

void image_copy_from_process(struct image *image, i32 pid)
{
	bool has_build_id = image->identity[0] && image->identity_kind == IDENTITY_BUILD_ID;
	u64 bias = 0;
	struct elf_file *headers = find_headers(image, pid, &bias);
	struct elf_file *elf = headers ? copy_segments(headers, bias) : NULL;

	elf_close(headers);
	if (elf && (has_build_id ? elf_has_build_id(elf, image->identity)
				 : !image->identified && is_still_mapped(image, pid)))
		image->elf = elf;
	else
		elf_close(elf);
}
