#pragma once

/* From the frames of a profile to names. What it has learnt serves every later profile too. */

#include "core/base/err.h"
#include "core/profile/profile.h"

struct elf_file;
struct symbolizer;

/*
 * Texts are ids for symbolizer_text: equal texts have equal ids, across profiles, and 0 is none.
 * Frames of one function have the same image, name and start.
 */
struct frame_name {
	u32 image; /* a path, app.apk!/lib/x.so, [kernel], [MODULE], [vdso], [anon], [unknown], [cut] */
	u32 name;     /* as the file spells it, or 0 */
	u32 build_id; /* in hex, or 0 */
	u32 binary;   /* for symbolizer_lines and symbolizer_binary */
	/*
	 * Addresses as the file was linked, or file offsets when nothing tells those. Those of the
	 * kernel are secret, so they count from the start of the function.
	 */
	u64 address, start;
	u64 size; /* 0 when no bounds are known. With bounds and no name, show image+0xSTART */
};

/*
 * `symfs` lists the directories to look in first, and must outlive the symbolizer. With NULL it
 * keeps to this machine's files, and never waits for a debuginfod server.
 */
struct symbolizer *symbolizer_new(const word_list *symfs, struct err *err);
/* A vmlinux to try, beside those in `symfs`, for kernel frames that have no name. */
void symbolizer_use_vmlinux(struct symbolizer *symbolizer, const char *path);
void symbolizer_free(struct symbolizer *symbolizer); /* takes NULL */

/*
 * Names all frames at once, reading each file once, and adds image-missing, image-changed and
 * unnamed-code to the profile's findings. The result is indexed by frame id and valid until the next call; NULL when
 * memory has run out.
 */
const struct frame_name *symbolizer_name_frames(struct symbolizer *symbolizer,
						struct profile *profile, struct err *err);

/*
 * The file that names would come from, or NULL. With no build id, the file at its own path counts
 * only if it has not changed since `ended_here_ns`, which is 0 for another machine's recording.
 */
struct elf_file *symbolizer_open(struct symbolizer *symbolizer, const char *path,
				 const char *identity, u64 ended_here_ns);
bool is_this_machine(const struct profile_run *run);

/* Valid until the next call of any other function here. */
const char *symbolizer_text(const struct symbolizer *symbolizer, u32 text);

/* A C++, Rust or D name as people write it; any other, and all without FEATURE_DEMANGLE, unchanged. */
u32 symbolizer_demangle(struct symbolizer *symbolizer, u32 name, bool with_parameters);

/* Whether a name, mangled or not, is that of several functions that were folded into one. */
bool name_is_folded(const char *name);
/* Whether `name` is all of `names`, or one of the functions that were folded. */
bool name_is_among(const char *name, const char *names);

struct source_line {
	u32 function;   /* mangled, as frame_name.name */
	u32 file, line; /* 0 when unknown */
};

/*
 * Where an address of a binary is in the source: the innermost inlined function first, the real
 * function last. With `room` 1 it skips the search for inlined functions, and `function` is 0.
 * Returns how many it gave: 0 without debug information. Call it only if ENABLED(FEATURE_LINES).
 */
u32 symbolizer_lines(struct symbolizer *symbolizer, u32 binary, u64 address,
		     struct source_line *lines, u32 room);

/* Whether names or lines given since symbolizer_name_frames are incomplete for lack of memory. */
bool symbolizer_ran_out(const struct symbolizer *symbolizer);

/* The files on this machine that a frame's names came from, as texts; 0 where there is none. */
struct binary_paths {
	u32 code, debug;
	bool is_missing;           /* and its names were not saved either */
	bool has_only_saved_names; /* it is missing, or has been rebuilt */
	bool is_partial; /* symbolizer_lines met debug information that it could not read */
};

struct binary_paths symbolizer_binary(const struct symbolizer *symbolizer, u32 binary);
