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
	bool wants_lines, lacks_lines;
	u64 code_shift; /* of the copy that ran */
	u8 identity_kind, state;
	bool knows_shift, has_symbols, refused_a_copy;
};

struct known_frame {
	struct frame_key key; /* with a binary for its image */
	struct frame_name name;
};

struct symfs_file {
	u32 path;
	u32 identities[IDENTITY_UNREADABLE]; /* texts, by kind; a hash is 0 until it is needed */
};

struct symbolizer {
	const word_list *symfs;
	struct strings texts;
	TABLE(struct binary) binaries;
	TABLE(struct known_frame) known;
	VEC(struct frame_name) names;
	VEC(struct symfs_file) symfs_files;
	u64 uses;
	bool is_foreign;   /* the current recording is an import from another machine */
	u64 ended_here_ns; /* when the current recording ended, if this very machine made it */
	u32 profiles;
	u32 vmlinux; /* a text */
	bool symfs_walked;
	bool may_download;
	bool out_of_memory;
};

/* The frames and saved names of each image are lists threaded through two arrays. */
struct image_state {
	u32 first_frame, first_name; /* id + 1, as are the links */
	u64 unnamed;                 /* the worth of such samples */
	u32 thread;                  /* one that has many of those */
	u8 trouble;                  /* a binary_state that earns a finding */
	bool is_at_hand, has_symbols, refused_a_copy;
};

/* The naming of one profile. */
struct job {
	struct symbolizer *symbolizer;
	struct profile *profile;
	struct image_state *images;
	u32 *next_frame, *next_name;
	bool is_this_boot;
};

void offer_kernel_names(struct job *job, u32 image, struct lookup *lookup);
void judge_unnamed_code(struct job *job);

u32 symbolizer_intern(struct symbolizer *symbolizer, const char *text); /* 0 without memory */
/* Finds the binary's file and debug file, and sets its state. The caller closes the result. */
struct elf_file *binary_open(struct symbolizer *symbolizer, struct binary *binary);
/* Lists once, by identity, the ELF files anywhere below the --symfs directories. */
void symfs_walk(struct symbolizer *symbolizer);
/* The text that identifies one of those in the given way, or 0. */
u32 symfs_identity(struct symbolizer *symbolizer, struct symfs_file *file, enum identity_kind kind);
/* The names that earlier profiles gave to a binary's offsets. */
bool name_cache_recall(const struct symbolizer *symbolizer, const struct frame_key *key,
		       struct frame_name *name);
void name_cache_keep(struct symbolizer *symbolizer, const struct profile *profile,
		     const struct lookup *lookup, u32 binary);
/* Writes to `to` the demangled form of a name; false when it has none. */
