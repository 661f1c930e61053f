#pragma once

/* A directory that holds profiles and their binaries, laid out so that --symfs finds them. */

#include "core/report/report.h"

#define ARCHIVE_FIELDS (FIELD_IMAGE | FIELD_ADDRESS | FIELD_STACK) /* for the report */

struct archive_file {
	u32 from, to; /* in `paths` */
	bool is_profile;
};

/* Files are added first, so that nothing is written unless all have a free place. */
struct archive {
	const char *path;
	bool programs_only; /* no libraries */

	VEC(struct archive_file) files;
	struct strings paths;
	struct strings taken; /* files added, and names given */
	int dir;              /* while it is written */
	u32 binaries;
	u64 bytes;
};

/* Adds the binaries and debug files of the report's samples, where they can be found. */
int archive_add_binaries(struct archive *archive, const struct report *report, struct err *err);
/* Adds a profile at the path `to`. It is written with the kernel names that it lacks. */
int archive_add_profile(struct archive *archive, const char *from, const char *to, struct err *err);
/* Makes the directory if need be. */
int archive_write(struct archive *archive, struct symbolizer *symbolizer, struct err *err);
void archive_free(struct archive *archive);
