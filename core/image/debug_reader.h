#pragma once

/*
 * libdw, over sections that we have loaded. Given the file itself, it would read every debug
 * section, know no zstd and no .dwp in older versions, and open any path that the file names, even
 * a FIFO.
 */

#include <elfutils/libdw.h>

#include "core/image/elf.h"

/* The sections that lines and inlined functions need. */
enum debug_part {
	DEBUG_INFO,
	DEBUG_ABBREV,
	DEBUG_STR,
	DEBUG_STR_OFFSETS,
	DEBUG_RNGLISTS,
	DEBUG_SPLIT_PARTS, /* those before it are also in split files */
	DEBUG_ADDR = DEBUG_SPLIT_PARTS,
	DEBUG_RANGES,
	DEBUG_LINE,
	DEBUG_LINE_STR,
	DEBUG_PARTS
};

/* One that is missing or unreadable is empty. */
struct debug_sections {
	byte_buffer at[DEBUG_PARTS];
};

struct debug_slice {
	u8 *at;
	size_t bytes;
};

struct debug_reader {
	Dwarf *dwarf;
	Elf *elf;
	struct debug_headers *headers;
};

void debug_sections_load(struct debug_sections *sections, const struct elf_file *elf,
			 bool is_split);
void debug_sections_free(struct debug_sections *sections);
/* Appends the content of each section called .debug_NAME or .zdebug_NAME. */
void debug_load_named(const struct elf_file *elf, const char *name, byte_buffer *to);
/* At most `bytes` from `offset` on. */
struct debug_slice debug_slice_of(const byte_buffer *section, u64 offset, u64 bytes);
void debug_slice_all(const struct debug_sections *sections, struct debug_slice slices[DEBUG_PARTS]);

/* The bytes of the slices must outlive the reader, which needs closing also when this fails. */
bool debug_reader_open(struct debug_reader *reader, const struct debug_slice slices[DEBUG_PARTS],
		       bool big_endian);
void debug_reader_close(struct debug_reader *reader);

/* What is called when memory runs out: libdw's handler must not return. lines.c defines it. */
__attribute__((noreturn)) void debug_run_out(void);

/* Of the entry itself; NULL or `otherwise` when it has none. */
const char *debug_text(Dwarf_Die *entry, unsigned attribute);
u64 debug_number(Dwarf_Die *entry, unsigned attribute, u64 otherwise);
