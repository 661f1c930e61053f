#pragma once

/* Reading as the writer needs it, to add a run to a file. */

#include "core/base/err.h"
#include "core/store/layout.h"

struct scan {
	bool summary_only;
	bool live; /* a collector is writing the file */
	/* The results: */
	struct file_point good; /* the end of the sound chunks, before any end mark */
	bool ended;             /* there is an end mark */
	bool damaged;           /* bytes follow that are no sound chunk */
};

int store_scan(struct profile *profile, int fd, const char *name, struct scan *scan,
	       struct err *err);
