#pragma once

/*
 * A list of files in a process's memory, as GDB's JIT interface defines it. ART keeps one of ELF files
 * for what it has compiled, and one of dex files. The process changes them as they are read.
 */

#include "core/base/table.h"
#include "core/image/elf.h"
#include "core/image/generated/dex.h"
#include "core/image/ration.h"

struct listed_file {
	struct listed_key {
		u64 entry, address, bytes;
		u64 loaded_ns; /* where the runtime says */
	} key;
	u64 gone_ns; /* when it was found missing, or 0 */
	bool is_seen, is_opened;
	u64 low, high; /* of the code that it describes */
	struct elf_file *elf;
	struct dex dex;
};

struct debug_list {
	u64 descriptor; /* its address, or 0 */
	u8 word_bytes;
	bool packs_words; /* as 32-bit x86 does */
	u64 last_state;
	struct ration ration;
	TABLE(struct listed_file) files;
};

/* Reads the list again if it has changed, and says whether it has. New files are not yet opened. */
bool debug_list_update(struct debug_list *list, int memory);
void debug_list_free(struct debug_list *list);
