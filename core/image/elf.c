#include "core/image/elf.h"

#include "core/base/cursor.h"
#include "core/base/text.h"
#include "core/image/inflate.h"
#include "core/sys/file.h"
#include "core/sys/memory.h"

/*
 * Linked files have a few dozen of each. A file with more is read as if it had none, unless it is
 * an object file, which can hold split DWARF beside a section for each function or type.
 */
#define MAX_HEADERS 1024
#define MAX_SECTION_NAME_BYTES 65536
#define MAX_OBJECT_NAME_BYTES (16U << 20)
#define FINGERPRINT_WINDOWS 32

size_t elf_read(const struct elf_file *elf, u64 offset, void *to, size_t bytes)
{
	long got;

	if (offset >= elf->bytes)
		return 0;
	bytes = (size_t)MIN(bytes, elf->bytes - offset);
	if (elf->memory) {
		memcpy(to, elf->memory + offset, bytes);
		return bytes;
	}
	if (ENABLED(FEATURE_READ_CACHE) && elf->blocks && elf_read_cached(elf, offset, to, bytes))
		return bytes;
	got = sys_pread(elf->fd, to, bytes, elf->base + offset);
	return got < 0 ? 0 : (size_t)got;
}

/*
 * libelf is given the bytes and not the descriptor. Reading for itself it cannot start inside an
 * APK, holds whole tables in memory, and allocates as much as a hostile count asks for.
 */
static bool translate(const struct elf_file *elf, Elf_Type type, void *records, size_t bytes)
{
	unsigned order = elf->big_endian ? ELFDATA2MSB : ELFDATA2LSB;
	Elf_Data data = {
		.d_buf = records, .d_type = type, .d_size = bytes, .d_version = EV_CURRENT
	};

	return elf->is_64 ? elf64_xlatetom(&data, &data, order)
			  : elf32_xlatetom(&data, &data, order);
}

/* The types that opbox reads. As constants, they keep libelf's other converters unlinked. */
__attribute__((flatten)) static bool translate_known(const struct elf_file *elf, Elf_Type type,
						     void *records, size_t bytes)
{
	switch (type) {
	case ELF_T_EHDR:
		return translate(elf, ELF_T_EHDR, records, bytes);
	case ELF_T_PHDR:
		return translate(elf, ELF_T_PHDR, records, bytes);
	case ELF_T_SHDR:
		return translate(elf, ELF_T_SHDR, records, bytes);
	case ELF_T_SYM:
		return translate(elf, ELF_T_SYM, records, bytes);
	default:
		return false;
	}
}

u32 elf_read_records(const struct elf_file *elf, u64 offset, Elf_Type type, void *to, size_t each,
		     u32 count)
{
	count = (u32)(elf_read(elf, offset, to, count * each) / each);
	return translate_known(elf, type, to, count * each) ? count : 0;
}

bool elf_load(const struct elf_file *elf, u64 offset, u64 bytes, size_t limit, byte_buffer *to)
{
	to->len = 0;
	if (bytes > limit || bytes > elf->bytes || !vec_reserve(to, (size_t)bytes + 1) ||
	    elf_read(elf, offset, to->at, (size_t)bytes) != bytes)
		return false;
	to->len = (u32)bytes;
	to->at[bytes] = 0; /* so that a string table always ends */
	return true;
}

bool elf_load_section(const struct elf_file *elf, const struct elf_section *section, size_t limit,
		      byte_buffer *to)
{
	if (section->flags & SHF_COMPRESSED)
		return ENABLED(FEATURE_ZLIB) && elf_inflate(elf, section, limit, to);
	return elf_load(elf, section->offset, section->bytes, limit, to);
}

const struct elf_segment *elf_segment_at(const struct elf_file *elf, u64 address)
{
	vec_each(&elf->segments, segment)
		if (segment->type == PT_LOAD && address - segment->address < segment->bytes)
			return segment;
	return NULL;
}

const struct elf_segment *elf_segment_of_type(const struct elf_file *elf, u32 type)
{
	vec_each(&elf->segments, segment)
		if (segment->type == type)
			return segment;
	return NULL;
}

bool elf_offset_to_address(const struct elf_file *elf, u64 offset, u64 *address)
{
	vec_each(&elf->segments, segment)
		if (segment->type == PT_LOAD && offset - segment->offset < segment->bytes) {
			*address = offset - segment->offset + segment->address;
			return true;
		}
	return false;
}

size_t elf_read_address(const struct elf_file *elf, u64 address, void *to, size_t bytes)
{
	const struct elf_segment *segment = elf_segment_at(elf, address);
	u64 within;

	if (!segment || elf->lacks_code)
		return 0;
	within = address - segment->address;
	return elf_read(elf, segment->offset + within, to,
			(size_t)MIN(bytes, segment->bytes - within));
}

const char *elf_section_name(const struct elf_file *elf, const struct elf_section *section)
{
	if (section->name >= elf->section_names.len)
		return "";
	return (const char *)elf->section_names.at + section->name;
}

const struct elf_section *elf_section_named(const struct elf_file *elf, const char *name)
{
	vec_each(&elf->sections, section)
		if (section->type != SHT_NOBITS && !strcmp(elf_section_name(elf, section), name))
			return section;
	return NULL;
}

const struct elf_section *elf_section_of_type(const struct elf_file *elf, u32 type)
{
	vec_each(&elf->sections, section)
		if (section->type == type)
			return section;
	return NULL;
}

void build_id_format(char text[BUILD_ID_TEXT_BYTES], const u8 *id, size_t bytes)
{
	text[0] = 0;
	for (size_t i = 0; i < MIN(bytes, MAX_BUILD_ID_BYTES); i++)
		text_format(text + 2 * i, 3, "%02x", id[i]);
}

bool elf_has_build_id(const struct elf_file *elf, const char *text)
{
	enum { PERF_DIGITS = 40 };
	size_t length = strnlen(elf->build_id, PERF_DIGITS);

	return length && !strncmp(elf->build_id, text, length) &&
	       (length == PERF_DIGITS || !text[length + strspn(text + length, "0")]);
}

u64 hash_bytes(u64 hash, const void *bytes, size_t count)
{
	for (size_t i = 0; i < count; i++)
		hash = (hash ^ ((const u8 *)bytes)[i]) * 0x100000001b3ULL;
	return hash;
}

/* Of a large segment it reads evenly spread windows: any real change shifts what they hold. */
void elf_fingerprint(const struct elf_file *elf, char text[BUILD_ID_TEXT_BYTES])
{
	u64 hash = HASH_START;
	u8 window[2048];

	vec_each(&elf->segments, segment) {
		/* Stripping rewrites the headers, which the first segment may hold. */
		u64 at = segment->offset ? 0 : 64 + 56 * elf->segments.len;
		u64 step = MAX(sizeof(window), segment->bytes / FINGERPRINT_WINDOWS);

		if (segment->type != PT_LOAD || !(segment->flags & PF_X))
			continue;
		for (; at < segment->bytes; at += step)
			hash = hash_bytes(hash, window,
					  elf_read_address(elf, segment->address + at, window,
							   sizeof(window)));
		break;
	}
	text_format(text, BUILD_ID_TEXT_BYTES, "~%llx", hash);
}

static void find_build_id(struct elf_file *elf, u64 offset, u64 bytes)
{
	u8 notes[1024];
	size_t got = elf_read(elf, offset, notes, (size_t)MIN(bytes, sizeof(notes)));
	struct cursor in = cursor_over(notes, got, elf->big_endian);

	while (!elf->build_id[0] && !in.failed) {
		u64 name_bytes = cursor_u32(&in), id_bytes = cursor_u32(&in);
		u32 type = cursor_u32(&in);
		const u8 *name = cursor_take(&in, (name_bytes + 3) & ~3ULL);
		const u8 *id = cursor_take(&in, id_bytes);

		if (!in.failed && type == NT_GNU_BUILD_ID && name_bytes == 4 &&
		    !memcmp(name, "GNU", 4))
			build_id_format(elf->build_id, id, (size_t)id_bytes);
		cursor_take(&in, -id_bytes & 3);
	}
}

/* The records of the two classes have the same members. */
#define SEGMENT_OF(raw)                                                                            \
	((struct elf_segment){ (raw).p_type, (raw).p_flags, (raw).p_offset, (raw).p_vaddr,         \
			       (raw).p_filesz, (u32)(raw).p_memsz, (u32)(raw).p_align })
#define SECTION_OF(raw)                                                                            \
	((struct elf_section){ (raw).sh_name, (raw).sh_type, (raw).sh_link, (u32)(raw).sh_flags,   \
			       (raw).sh_offset, (raw).sh_addr, (raw).sh_size })
#define MEMBER(header, name) (elf->is_64 ? (header).wide.name : (header).narrow.name)

static bool read_segments(struct elf_file *elf, u64 offset, u32 count)
{
	union {
		Elf32_Phdr narrow;
		Elf64_Phdr wide;
	} raw;
	size_t each = elf->is_64 ? sizeof(raw.wide) : sizeof(raw.narrow);

	for (; count-- && elf_read_records(elf, offset, ELF_T_PHDR, &raw, each, 1);
	     offset += each) {
		struct elf_segment *segment = vec_push(&elf->segments);

		if (!segment)
			return false;
		*segment = elf->is_64 ? SEGMENT_OF(raw.wide) : SEGMENT_OF(raw.narrow);
		segment->bytes = MIN(segment->bytes, elf->bytes);
		if (segment->type == PT_NOTE)
			find_build_id(elf, segment->offset, segment->bytes);
	}
	return true;
}

static bool read_sections(struct elf_file *elf, u64 offset, u32 count, u32 names)
{
	union {
		Elf32_Shdr narrow;
		Elf64_Shdr wide;
	} raw;
	size_t each = elf->is_64 ? sizeof(raw.wide) : sizeof(raw.narrow);

	for (; count-- && elf_read_records(elf, offset, ELF_T_SHDR, &raw, each, 1);
	     offset += each) {
		struct elf_section *section = vec_push(&elf->sections);

		if (!section)
			return false;
		*section = elf->is_64 ? SECTION_OF(raw.wide) : SECTION_OF(raw.narrow);
		if (section->type == SHT_NOTE)
			find_build_id(elf, section->offset, section->bytes);
		if (!names--)
			elf_load(elf, section->offset, section->bytes,
				 elf->type == ET_REL ? MAX_OBJECT_NAME_BYTES
						     : MAX_SECTION_NAME_BYTES,
				 &elf->section_names);
	}
	return true;
}

static int read_headers(struct elf_file *elf)
{
	union {
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} raw;
	u8 ident[EI_NIDENT] = { 0 };
	u32 segments, sections;

	elf_read(elf, 0, ident, sizeof(ident));
	elf->is_64 = ident[EI_CLASS] == ELFCLASS64;
	elf->big_endian = ident[EI_DATA] == ELFDATA2MSB;
	if (memcmp(ident, ELFMAG, SELFMAG) != 0 ||
	    !elf_read_records(elf, 0, ELF_T_EHDR, &raw,
			      elf->is_64 ? sizeof(raw.wide) : sizeof(raw.narrow), 1))
		return -ENOEXEC;
	elf->entry = MEMBER(raw, e_entry);
	elf->flags = MEMBER(raw, e_flags);
	elf->machine = MEMBER(raw, e_machine);
	elf->type = MEMBER(raw, e_type);
	segments = MEMBER(raw, e_phnum);
	sections = MEMBER(raw, e_shnum);
	if (!read_segments(elf, MEMBER(raw, e_phoff), segments > MAX_HEADERS ? 0 : segments) ||
	    !read_sections(elf, MEMBER(raw, e_shoff),
			   sections > MAX_HEADERS && elf->type != ET_REL ? 0 : sections,
			   MEMBER(raw, e_shstrndx)))
		return -ENOMEM;
	/* Without all of its segments, a file would give no names and no reason. */
	return segments <= MAX_HEADERS && elf->segments.len < segments ? -ENOEXEC : 0;
}

static int open_source(struct elf_file **opened, int fd, u8 *memory, u64 base, u64 bytes)
{
	struct elf_file *elf = *opened = sys_alloc(sizeof(*elf));
	int rc;

	if (!elf) {
		sys_close(fd);
		sys_free(memory);
		return -ENOMEM;
	}
	elf->fd = fd;
	elf->memory = memory;
	elf->base = base;
	elf->bytes = bytes;
	rc = read_headers(elf);
	if (rc < 0) {
		elf_close(elf);
		*opened = NULL;
	}
	return rc;
}

int elf_open(struct elf_file **elf, int fd, u64 base, u64 bytes)
{
	return open_source(elf, fd, NULL, base, bytes);
}

int elf_open_memory(struct elf_file **elf, u8 *memory, size_t bytes)
{
	return open_source(elf, -1, memory, 0, bytes);
}

void elf_close(struct elf_file *elf)
{
	if (!elf)
		return;
	for (u32 i = 0; i < ELF_CACHES; i++)
		if (elf->caches[i])
			elf->caches[i]->release(elf->caches[i]);
	elf_close(elf->debug);
	sys_close(elf->fd);
	sys_free(elf->memory);
	vec_free(&elf->segments);
	vec_free(&elf->sections);
	vec_free(&elf->section_names);
	sys_free(elf);
}

size_t elf_memory_bytes(const struct elf_file *elf)
{
	size_t bytes;

	if (!elf)
		return 0;
	bytes = sizeof(*elf) + vec_bytes(&elf->segments) + vec_bytes(&elf->sections) +
		vec_bytes(&elf->section_names) + (elf->memory ? (size_t)elf->bytes : 0);
	for (u32 i = 0; i < ELF_CACHES; i++)
		if (elf->caches[i])
			bytes += elf->caches[i]->bytes;
	return bytes + elf_memory_bytes(elf->debug);
}
