#pragma once

/* The further files that a binary's debug information can be spread over. */

#include <limits.h>

#include "core/image/debug_reader.h"
#include "core/image/symbolizer_private.h"

/* Whose parts are sought. */
struct debug_owner {
	struct symbolizer *symbolizer;
	const struct binary *binary;
};

/*
 * Shows `accept` the file at `path`, and then what lies beside the binary, beside its debug file
 * and in the --symfs directories under ever shorter ends of that path, until it returns true.
 */
bool debug_search(const struct debug_owner *owner, const char *path,
		  bool (*accept)(void *user, const struct elf_file *file), void *user);

struct shared_link {
	char path[PATH_MAX], id[BUILD_ID_TEXT_BYTES];
	bool is_target; /* the shared file has DWARF 5's kind of link too, with its own id */
};

/* From .gnu_debugaltlink or .debug_sup. */
bool shared_link_read(const struct elf_file *file, struct shared_link *link);
/* What dwz moved out of `file`. False if none is found. */
bool debug_load_shared(const struct debug_owner *owner, const struct elf_file *file,
		       struct debug_sections *to);

/* A .dwp file, which holds all the split units of a binary. */
struct debug_package {
	struct debug_sections sections;
	byte_buffer index;
};

/* A unit that -gsplit-dwarf wrote, of which the binary holds only a skeleton. */
struct split_unit {
	struct debug_reader reader;
	struct debug_sections sections; /* unless they are the package's */
	struct debug_slice range_lists;
	Dwarf_Die entry;
	Dwarf_Addr base; /* what its ranges count from */
	u16 version;
	u8 offset_bytes;
	bool big_endian;
};

/* These need FEATURE_SPLIT_DWARF. `own` are the skeleton's sections. The caller closes `unit`. */
bool split_unit_open(struct split_unit *unit, const struct debug_owner *owner, Dwarf_Die *skeleton,
		     const struct debug_sections *own, struct debug_package *package);
void split_unit_close(struct split_unit *unit);
/* As dwarf_ranges, for an entry of the unit. */
ptrdiff_t split_unit_ranges(const struct split_unit *unit, Dwarf_Die *entry, ptrdiff_t next,
			    Dwarf_Addr *base, Dwarf_Addr *start, Dwarf_Addr *end);
/* Narrows slices of a package's sections to the unit with this id; false if it has none. */
bool debug_package_find(const struct debug_package *package, bool big_endian, u64 id,
			struct debug_slice slices[DEBUG_PARTS]);
