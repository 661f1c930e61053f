#include "core/image/symbols.h"

#include "core/base/cursor.h"

/* Ten times the symbols of a web browser. It bounds the time that a sparse file can take. */
#define MAX_SYMBOLS (16U << 20)

static size_t symbol_bytes(const struct elf_file *elf)
{
	return elf->is_64 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

/*
 * sstrip, which routers use, leaves no sections. The dynamic segment still says where the symbols
 * start, and they end where the next table that it names begins.
 */
static u64 find_by_dynamic_segment(struct symbol_table *table)
{
	const struct elf_file *elf = table->elf;
	const struct elf_segment *dynamic = elf_segment_of_type(elf, PT_DYNAMIC), *segment;
	unsigned word = elf->is_64 ? 8 : 4;
	u64 start = 0, end = UINT64_MAX, names = 0;
	size_t got = dynamic ? elf_read(elf, dynamic->offset, table->window, MAX_NAME_BYTES) : 0;

	for (int pass = 0; pass < 2; pass++) {
		struct cursor in = cursor_over(table->window, got, elf->big_endian);
		u64 tag;

		while ((tag = cursor_uint(&in, word)) != DT_NULL) {
			u64 value = cursor_uint(&in, word);

			if (tag == DT_SYMTAB)
				start = value;
			if (tag == DT_STRTAB)
				names = value;
			if (tag == DT_STRSZ)
				table->names_bytes = value;
			if (pass && value > start &&
			    (tag == DT_STRTAB || tag == DT_HASH || tag == DT_GNU_HASH ||
			     tag == DT_VERSYM))
				end = MIN(end, value);
		}
	}
	segment = elf_segment_at(elf, start);
	if (!start || !segment || end == UINT64_MAX || segment != elf_segment_at(elf, names))
		return 0;
	table->offset = start - segment->address + segment->offset;
	table->names_offset = names - segment->address + segment->offset;
	return end - start;
}

bool symbols_open(struct symbol_table *table, const struct elf_file *elf, u32 type)
{
	const struct elf_section *section = elf_section_of_type(elf, type);
	u64 bytes = 0;

	memset(table, 0, offsetof(struct symbol_table, batch));
	table->elf = elf;
	if (section && section->link < elf->sections.len) {
		table->offset = section->offset;
		table->names_offset = elf->sections.at[section->link].offset;
		table->names_bytes = elf->sections.at[section->link].bytes;
		bytes = section->bytes;
	} else if (type == SHT_DYNSYM && !elf->sections.len) {
		bytes = find_by_dynamic_segment(table);
	}
	table->count = (u32)MIN(bytes, MAX_SYMBOLS * sizeof(Elf64_Sym)) / symbol_bytes(elf);
	return table->count;
}

#define WIDEN(raw)                                                                                 \
	(struct elf_symbol)                                                                        \
	{                                                                                          \
		.start = (raw).st_value, .size = (raw).st_size, .name = (raw).st_name,             \
		.type = ELF32_ST_TYPE((raw).st_info), .binding = ELF32_ST_BIND((raw).st_info),     \
		.section = (raw).st_shndx                                                          \
	}

bool symbols_get(struct symbol_table *table, u32 index, struct elf_symbol *symbol)
{
	size_t each = symbol_bytes(table->elf);

	if (index >= table->count)
		return false;
	if (index - table->first_held >= table->held) {
		table->first_held = index;
		table->held = elf_read_records(table->elf, table->offset + index * each, ELF_T_SYM,
					       &table->batch, each, ARRAY_LEN(table->batch.wide));
	}
	if (!table->held)
		return false;
	index -= table->first_held;
	*symbol = table->elf->is_64 ? WIDEN(table->batch.wide[index])
				    : WIDEN(table->batch.narrow[index]);
	return true;
}

const char *symbol_name(struct symbol_table *table, const struct elf_symbol *symbol)
{
	u32 at = symbol->name - table->window_at;
	char *version;

	if (symbol->name >= table->names_bytes)
		return "";
	if (at >= table->window_bytes || !memchr(table->window + at, 0, table->window_bytes - at)) {
		table->window_at = symbol->name;
		table->window_bytes = (u32)elf_read(
			table->elf, table->names_offset + symbol->name, table->window,
			(size_t)MIN(sizeof(table->window) - 1, table->names_bytes - symbol->name));
		table->window[table->window_bytes] = 0;
		at = 0;
	}
	version = strchr(table->window + at, '@');
	if (version)
		*version = 0;
	return table->window + at;
}

/* Assemblers give labels no type. Those that mark ARM, Thumb or data, or are local, name nothing. */
static bool is_code_label(struct symbol_table *table, const struct elf_symbol *symbol)
{
	const char *name = symbol_name(table, symbol);

	return name[0] && name[0] != '$' && name[0] != '.';
}

bool symbols_next_code(struct symbol_table *table, struct elf_symbol *symbol)
{
	const struct elf_file *elf = table->elf;

	while (symbols_get(table, table->next++, symbol)) {
		if (symbol->section == SHN_UNDEF || symbol->section == SHN_ABS)
			continue;
		if (symbol->section < elf->sections.len) {
			const struct elf_section *section = &elf->sections.at[symbol->section];

			if (section->flags & SHF_EXECINSTR)
				symbol->section_end = section->address + section->bytes;
		}
		if (symbol->type == STT_NOTYPE && symbol->section_end &&
		    is_code_label(table, symbol))
			return true;
		if (symbol->type != STT_FUNC && symbol->type != STT_GNU_IFUNC)
			continue;
		/* The lowest bit marks Thumb, MIPS16 and microMIPS code. */
		if (elf->machine == EM_ARM || elf->machine == EM_MIPS)
			symbol->start &= ~1ULL;
		return true;
	}
	return false;
}
