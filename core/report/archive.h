#pragma once

/* A directory that holds profiles and their binaries, laid out so that --symfs finds them. */

#include "core/report/report.h"

#define ARCHIVE_FIELDS (FIELD_IMAGE | FIELD_ADDRESS | FIELD_STACK) /* for the report */

struct archive {
	const char *path;
	int dir;
	/* If set, it is told of each file, and nothing is copied. */
	void (*list)(const char *from);
	bool programs_only; /* no libraries */

	u32 binaries;
	u64 bytes;
	struct strings taken; /* files copied, and names given */
};

/* Makes the directory if need be. Call archive_close whatever the result. */
int archive_open(struct archive *archive, struct err *err);
/* Copies a profile to the path `to` in the archive, with the kernel names that it lacks. */
int archive_add_profile(struct archive *archive, struct symbolizer *symbolizer, const char *from,
			const char *to, struct err *err);
/* Copies the binaries and debug files of the report's samples, where they can be found. */
int archive_add_binaries(struct archive *archive, const struct report *report, struct err *err);
void archive_close(struct archive *archive);
