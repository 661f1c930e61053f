#pragma once

/* An ELF symbol table, read as a stream: a table of any size takes the same few KiB. */

#include "core/image/elf.h"
#include "core/profile/profile.h"

struct elf_symbol {
	u64 start, size;
	u64 section_end; /* 0 when unknown */
	u32 name;        /* for symbol_name */
	u8 type, binding;
	u16 section;
};

struct symbol_table {
	const struct elf_file *elf;
	u64 offset, names_offset, names_bytes;
	u32 count, next;
	u32 first_held, held;        /* the symbols in `batch` */
	u32 window_at, window_bytes; /* the names in `window` */
	union {
		Elf32_Sym narrow[256];
		Elf64_Sym wide[256];
	} batch;
	char window[MAX_NAME_BYTES];
};

/* `type` is SHT_SYMTAB or SHT_DYNSYM. False when the file has no such table. */
bool symbols_open(struct symbol_table *table, const struct elf_file *elf, u32 type);
bool symbols_get(struct symbol_table *table, u32 index, struct elf_symbol *symbol);
/* Steps through the symbols that name code. */
bool symbols_next_code(struct symbol_table *table, struct elf_symbol *symbol);
/* Without its version. Valid until the next call on the table. */
const char *symbol_name(struct symbol_table *table, const struct elf_symbol *symbol);
