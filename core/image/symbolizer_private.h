#pragma once

/* What the files behind symbolizer.h share. */

#include "core/image/elf.h"
#include "core/image/lookup.h"
#include "core/image/symbolizer.h"

enum binary_state { BINARY_UNSOUGHT, BINARY_FOUND, BINARY_MISSING, BINARY_CHANGED };

/* An image of any profile, with the symbolizer's own text ids in its key. */
struct binary {
	struct image_key key;
	struct binary_paths paths;
	struct elf_file *elf; /* open while its source lines are in use */
	u64 last_use;
	u8 state;
	bool wants_lines, lacks_lines;
};

struct known_frame {
	struct frame_key key; /* with a binary for its image */
	struct frame_name name;
};

struct symfs_file {
	u32 identity, path;
};

struct symbolizer {
	const word_list *symfs;
	struct strings texts;
	TABLE(struct binary) binaries;
	TABLE(struct known_frame) known;
	VEC(struct frame_name) names;
	VEC(struct symfs_file) symfs_files;
	u64 uses;
	u64 ended_here_ns; /* when the current recording ended, if this very machine made it */
	u32 profiles;
	u32 vmlinux; /* a text */
	bool symfs_walked;
	bool may_download;
	bool out_of_memory;
};

u32 symbolizer_intern(struct symbolizer *symbolizer, const char *text); /* 0 without memory */
/* Finds the binary's file and debug file, and sets its state. The caller closes the result. */
struct elf_file *binary_open(struct symbolizer *symbolizer, struct binary *binary);
/* Lists once, by identity, the ELF files anywhere below the --symfs directories. */
void symfs_walk(struct symbolizer *symbolizer);
/* The names that earlier profiles gave to a binary's offsets. */
bool name_cache_recall(const struct symbolizer *symbolizer, const struct frame_key *key,
		       struct frame_name *name);
void name_cache_keep(struct symbolizer *symbolizer, const struct profile *profile,
		     const struct lookup *lookup, u32 binary);
/* Writes to `to` the demangled form of a name; false when it has none. */
bool demangle(const char *name, bool with_parameters, char *to, size_t size);
