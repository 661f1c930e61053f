#pragma once

/*
 * The code that processes generate as they run. One address may hold several functions in turn, so
 * each piece of code gets an image row of its own, which bears the time of its loading.
 */

#include "core/image/lookup.h"
#include "core/profile/profile.h"

struct generated; /* of one process */

/* Zeros but for the profile are an empty one. */
struct generated_set {
	struct profile *profile;
	struct generated *all;
	u64 began_ns; /* by CLOCK_BOOTTIME; no process that has gone is taken to be older */
	u32 count;
};

/* NULL when memory has run out. A forked process gives its parent's, and when that was. */
struct generated *generated_new(struct generated_set *set, i32 pid, struct generated *parent,
				u64 forked_ns);
void generated_release(struct generated *code); /* takes NULL */
/* The process has mapped its jitdump file, which is how it announces that. */
void generated_use_dump(struct generated *code, const char *path, u64 inode);
bool is_jitdump_path(const char *path);

/* The frame of what the address held at that time. `image` is the row of its mapping. */
u32 generated_frame(struct generated *code, u32 image, u64 address, u64 time_ns);
bool generated_is_listed(struct generated *code, u64 address, u64 time_ns);

/* Saves the names of frames that had none when they were sampled. */
void generated_set_save_names(struct generated_set *set, bool is_thorough);
size_t generated_set_bytes(const struct generated_set *set);
void generated_set_free(struct generated_set *set);

/* For a report: names from a perf map that was written, or copied, after the recording. */
void names_from_late_map(struct lookup *lookup, int fd); /* closes it; takes -errno */
int late_map_open(i32 pid, const struct profile_run *run);
