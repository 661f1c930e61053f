#pragma once

/* Reading as the writer needs it, to add a run to a file or to rewrite one. */

#include "core/base/err.h"
#include "core/store/layout.h"

struct scan {
	bool summary_only, with_records;
	bool live; /* a collector is writing the file */
	/* The results: */
	struct file_point good; /* the end of the sound chunks, before any end mark */
	bool ended;             /* there is an end mark */
	bool damaged;           /* bytes follow that are no sound chunk */
};

enum outcome { CHUNK_READ, FILE_ENDS, CHUNK_CUT, CHUNK_BAD };

/* Gives an enum outcome or -errno. The buffer gets the head and the payload; `at` moves on. */
int chunk_read(int fd, byte_buffer *chunk, struct file_point *at);
int store_scan(struct profile *profile, int fd, const char *name, struct scan *scan,
	       struct err *err);
