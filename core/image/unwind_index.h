#pragma once

/* Finds the entry of an ELF file's unwind tables that covers an address. Needs UNWIND_TABLE. */

#include "core/base/cursor.h"
#include "core/image/elf.h"

/* An FDE of .eh_frame or .debug_frame, with its CIE. Valid until the next call on the file. */
struct cfi_entry {
	u64 start, end;
	struct cursor initial, program; /* the instructions of the CIE and of the FDE */
	u32 code_factor;
	i32 data_factor;
	u32 return_column;
	bool is_signal_frame, is_from_debug_frame;
};

#define MAX_EXIDX_OPCODES 32

/* An entry of .ARM.exidx. The linker merges neighbours that unwind alike. */
struct exidx_entry {
	u64 start, end;
	u8 opcodes[MAX_EXIDX_OPCODES];
	u32 count;
};

struct elf_function {
	u64 start, end; /* addresses, without the Thumb bit */
};

bool elf_find_cfi(struct elf_file *elf, u64 address, struct cfi_entry *entry);
/* False also where the table says that the code cannot be unwound. */
bool elf_find_exidx(const struct elf_file *elf, u64 address, struct exidx_entry *entry);
/* The bounds of the function at an address, by either kind of table. */
bool elf_unwind_bounds(struct elf_file *elf, u64 address, struct elf_function *function);
