//build: FEATURE_LINES
#include "core/image/debug_reader.h"

#include <elfutils/libdw.h>

#include "core/base/text.h"
#include "core/image/inflate.h"
#include "core/sys/memory.h"

#define MAX_SECTION_BYTES (INT32_MAX - 1)
#define NAME_BYTES 24

/* libdw refuses a file of strings alone, as dwz can write one, unless it also has this section. */
#define FILLER DEBUG_PARTS
#define NAMES (FILLER + 1)

static const char part_names[][12] = {
	[DEBUG_INFO] = "info",         [DEBUG_ABBREV] = "abbrev",
	[DEBUG_STR] = "str",           [DEBUG_STR_OFFSETS] = "str_offsets",
	[DEBUG_RNGLISTS] = "rnglists", [DEBUG_ADDR] = "addr",
	[DEBUG_RANGES] = "ranges",     [DEBUG_LINE] = "line",
	[DEBUG_LINE_STR] = "line_str", [FILLER] = "frame",
};

/* An ELF file of empty sections. libelf lets us give each its content. */
struct debug_headers {
	Elf32_Ehdr file;
	Elf32_Shdr none, sections[NAMES + 1];
	char names[NAMES][NAME_BYTES];
};

void debug_load_named(const struct elf_file *elf, const char *name, byte_buffer *to)
{
	byte_buffer more = { 0 };

	vec_each(&elf->sections, section) {
		const char *full = elf_section_name(elf, section);
		const char *plain = text_after(full, ".debug_");
		const char *rest = plain ? plain : text_after(full, ".zdebug_");
		byte_buffer *into = to->len ? &more : to;
		size_t limit = MAX_SECTION_BYTES - to->len;

		if (!rest || strcmp(rest, name) != 0 || section->type == SHT_NOBITS)
			continue;
		if (plain ? !elf_load_section(elf, section, limit, into)
			  : !elf_inflate(elf, section, limit, into))
			break;
		if (into == to)
			continue;
		if (!buffer_append(to, more.at, more.len + 1)) /* with the NUL after it */
			break;
		to->len--;
	}
	vec_free(&more);
}

static void drop_cut_string(byte_buffer *strings)
{
	while (strings->len && strings->at[strings->len - 1])
		strings->len--;
}

void debug_sections_load(struct debug_sections *sections, const struct elf_file *elf, bool is_split)
{
	char name[NAME_BYTES];

	for (u32 part = 0; part < (is_split ? DEBUG_SPLIT_PARTS : DEBUG_PARTS); part++) {
		TEXT_FORMAT(name, "%s%s", part_names[part], is_split ? ".dwo" : "");
		debug_load_named(elf, name, &sections->at[part]);
	}
	drop_cut_string(&sections->at[DEBUG_STR]);
	drop_cut_string(&sections->at[DEBUG_LINE_STR]);
}

void debug_sections_free(struct debug_sections *sections)
{
	for (u32 part = 0; part < DEBUG_PARTS; part++)
		vec_free(&sections->at[part]);
}

struct debug_slice debug_slice_of(const byte_buffer *section, u64 offset, u64 bytes)
{
	if (offset >= section->len)
		return (struct debug_slice){ 0 };
	return (struct debug_slice){ section->at + offset,
				     (size_t)MIN(bytes, section->len - offset) };
}

void debug_slice_all(const struct debug_sections *sections, struct debug_slice slices[DEBUG_PARTS])
{
	for (u32 part = 0; part < DEBUG_PARTS; part++)
		slices[part] = debug_slice_of(&sections->at[part], 0, UINT64_MAX);
}

static void encode(void *records, size_t bytes, Elf_Type type, unsigned order)
{
	Elf_Data data = {
		.d_buf = records, .d_type = type, .d_size = bytes, .d_version = EV_CURRENT
	};

	elf32_xlatetof(&data, &data, order);
}

static void write_headers(struct debug_headers *headers, u8 order)
{
	headers->file = (Elf32_Ehdr){
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32, order, EV_CURRENT },
		.e_version = EV_CURRENT,
		.e_shoff = offsetof(struct debug_headers, none),
		.e_ehsize = sizeof(Elf32_Ehdr),
		.e_shentsize = sizeof(Elf32_Shdr),
		.e_shnum = 1 + ARRAY_LEN(headers->sections),
		.e_shstrndx = 1 + NAMES,
	};
	for (u32 part = 0; part < NAMES; part++) {
		TEXT_FORMAT(headers->names[part], ".debug_%s", part_names[part]);
		headers->sections[part] =
			(Elf32_Shdr){ .sh_name = part * NAME_BYTES, .sh_type = SHT_PROGBITS };
	}
	headers->sections[NAMES] = (Elf32_Shdr){ .sh_name = NAME_BYTES - 1,
						 .sh_type = SHT_STRTAB,
						 .sh_offset = offsetof(struct debug_headers, names),
						 .sh_size = sizeof(headers->names) };
	encode(&headers->file, sizeof(headers->file), ELF_T_EHDR, order);
	encode(headers->sections, sizeof(headers->sections), ELF_T_SHDR, order);
}

bool debug_reader_open(struct debug_reader *reader, const struct debug_slice slices[DEBUG_PARTS],
		       bool big_endian)
{
	reader->headers = sys_alloc(sizeof(*reader->headers));
	if (!reader->headers)
		debug_run_out();
	elf_version(EV_CURRENT);
	write_headers(reader->headers, big_endian ? ELFDATA2MSB : ELFDATA2LSB);
	reader->elf = elf_memory((char *)reader->headers, sizeof(*reader->headers));
	for (u32 part = 0; part < NAMES; part++) {
		Elf_Data *data = elf_getdata(elf_getscn(reader->elf, 1 + part), NULL);

		if (!data)
			return false;
		data->d_buf = part == FILLER ? (u8 *)reader->headers : slices[part].at;
		data->d_size = part == FILLER ? 1 : slices[part].bytes;
	}
	reader->dwarf = dwarf_begin_elf(reader->elf, DWARF_C_READ, NULL);
	if (reader->dwarf)
		dwarf_new_oom_handler(reader->dwarf, debug_run_out);
	return reader->dwarf;
}

void debug_reader_close(struct debug_reader *reader)
{
	dwarf_end(reader->dwarf);
	elf_end(reader->elf);
	sys_free(reader->headers);
	*reader = (struct debug_reader){ 0 };
}

const char *debug_text(Dwarf_Die *entry, unsigned attribute)
{
	Dwarf_Attribute found;

	return dwarf_formstring(dwarf_attr(entry, attribute, &found));
}

u64 debug_number(Dwarf_Die *entry, unsigned attribute, u64 otherwise)
{
	Dwarf_Attribute found;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(entry, attribute, &found), &value) ? otherwise : value;
}
