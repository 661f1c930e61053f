#pragma once

/* Names from a file like /proc/kallsyms. Whatever is given a descriptor closes it. */

#include "core/base/file.h"
#include "core/image/lookup.h"
#include "core/profile/profile.h"

int kallsyms_open_live(void);
/* 1 when the file shows addresses, 0 when it shows zeros, or -errno. */
int kallsyms_shows_addresses(int fd);
void names_from_kallsyms(struct lookup *lookup, int fd, bool is_live);
/* Whether it has, at the same addresses, the names that the profile has saved for its kernel. */
bool kallsyms_agrees(int fd, const struct profile *profile, u32 image);

/* The same in parts, since on a slow CPU the kernel takes seconds to list its symbols. */
struct kallsyms_pass {
	u64 text_start;
	u32 passed; /* queries that lie before a line that has been offered */
	bool is_live;
	struct lines lines;
};

void kallsyms_begin(struct kallsyms_pass *pass, int fd, bool is_live);
/* Returns true once the lookup is finished, or false soon after `until_ns`. */
bool kallsyms_continue(struct kallsyms_pass *pass, struct lookup *lookup, u64 until_ns);
