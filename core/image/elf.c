#include "core/image/elf.h"

#include <gelf.h>

#include "core/base/cursor.h"
#include "core/base/text.h"
#include "core/image/inflate.h"
#include "core/sys/file.h"
#include "core/sys/memory.h"

/* Linked files have a few dozen of each. A file with more is read as if it had none. */
#define MAX_HEADERS 1024
#define MAX_SECTION_NAME_BYTES 65536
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
	got = sys_pread(elf->fd, to, bytes, elf->base + offset);
	return got < 0 ? 0 : (size_t)got;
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

const struct elf_section *elf_section_named(const struct elf_file *elf, const char *name)
{
	vec_each(&elf->sections, section)
		if (section->type != SHT_NOBITS && section->name < elf->section_names.len &&
		    !strcmp((const char *)elf->section_names.at + section->name, name))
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

static void put_field(const struct elf_file *elf, u8 *field, unsigned bytes, u32 value)
{
	for (unsigned i = 0; i < bytes; i++, value >>= 8)
		field[elf->big_endian ? bytes - 1 - i : i] = (u8)value;
}

/* Appends the table of segments (0) or sections (1) to the ELF header, and points that at it. */
static bool gather_table(const struct elf_file *elf, byte_buffer *headers, unsigned table)
{
	static const u8 entry_bytes[2][2] = { { sizeof(Elf32_Phdr), sizeof(Elf32_Shdr) },
					      { sizeof(Elf64_Phdr), sizeof(Elf64_Shdr) } };
	unsigned word = elf->is_64 ? 8 : 4;
	unsigned offset_at = offsetof(Elf32_Ehdr, e_entry) + word * (1 + table);
	unsigned count_at = offsetof(Elf32_Ehdr, e_phnum) + 3 * (word - 4) + 4 * table;
	struct cursor field = cursor_over(headers->at + offset_at, word, elf->big_endian);
	u64 offset = cursor_uint(&field, word);
	u32 count, bytes;

	field = cursor_over(headers->at + count_at, 2, elf->big_endian);
	count = (u32)cursor_uint(&field, 2);
	bytes = count > MAX_HEADERS ? 0 : count * entry_bytes[elf->is_64][table];
	if (!vec_reserve(headers, bytes))
		return false;
	if (!bytes || elf_read(elf, offset, headers->at + headers->len, bytes) != bytes)
		count = bytes = 0;
	put_field(elf, headers->at + offset_at, word, count ? headers->len : 0);
	put_field(elf, headers->at + count_at, 2, count);
	headers->len += bytes;
	return true;
}

static int decode_headers(struct elf_file *elf, Elf *parsed)
{
	GElf_Ehdr header;
	GElf_Phdr segment;
	GElf_Shdr section;

	if (!gelf_getehdr(parsed, &header))
		return -ENOEXEC;
	elf->entry = header.e_entry;
	elf->flags = header.e_flags;
	elf->machine = header.e_machine;
	elf->type = header.e_type;
	if (!vec_reserve(&elf->segments, header.e_phnum) ||
	    !vec_reserve(&elf->sections, header.e_shnum))
		return -ENOMEM;
	for (int i = 0; i < header.e_phnum && gelf_getphdr(parsed, i, &segment); i++) {
		elf->segments.at[elf->segments.len++] =
			(struct elf_segment){ segment.p_type,
					      segment.p_flags,
					      segment.p_offset,
					      segment.p_vaddr,
					      MIN(segment.p_filesz, elf->bytes),
					      (u32)segment.p_memsz,
					      (u32)segment.p_align };
		if (segment.p_type == PT_NOTE)
			find_build_id(elf, segment.p_offset, segment.p_filesz);
	}
	for (u32 i = 0; i < header.e_shnum && gelf_getshdr(elf_getscn(parsed, i), &section); i++) {
		elf->sections.at[elf->sections.len++] = (struct elf_section){
			section.sh_name,   section.sh_type, section.sh_link, (u32)section.sh_flags,
			section.sh_offset, section.sh_addr, section.sh_size
		};
		if (section.sh_type == SHT_NOTE)
			find_build_id(elf, section.sh_offset, section.sh_size);
		if (i == header.e_shstrndx)
			elf_load(elf, section.sh_offset, section.sh_size, MAX_SECTION_NAME_BYTES,
				 &elf->section_names);
	}
	return 0;
}

/*
 * libelf gets a copy of the headers alone. Left to itself it cannot start inside an APK, and it
 * allocates as much as a hostile count asks for.
 */
static int read_headers(struct elf_file *elf)
{
	byte_buffer headers = { 0 };
	Elf *parsed = NULL;
	int rc = -ENOMEM;

	if (!vec_splice(&headers, 0, 0, sizeof(Elf64_Ehdr)))
		return rc;
	elf_read(elf, 0, headers.at, headers.len);
	elf->is_64 = headers.at[EI_CLASS] == ELFCLASS64;
	elf->big_endian = headers.at[EI_DATA] == ELFDATA2MSB;
	if (memcmp(headers.at, ELFMAG, SELFMAG) != 0) {
		rc = -ENOEXEC;
	} else if (gather_table(elf, &headers, 0) && gather_table(elf, &headers, 1)) {
		elf_version(EV_CURRENT);
		parsed = elf_memory((char *)headers.at, headers.len);
		rc = decode_headers(elf, parsed);
	}
	elf_end(parsed);
	vec_free(&headers);
	return rc;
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
