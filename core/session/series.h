#pragma once

/* A series of profiles that covers the latest hours or days (FEATURE_ROTATE). */

#include "core/session/daemon.h"

#define DEFAULT_KEEP 24
#define MAX_KEEP 10000

/* Profiles are numbered, as the wall clock may step. */
struct series {
	u64 rotate_ns;
	u64 keep; /* how many finished profiles stand beside the current one; 0: as before */
	/* For the collector: */
	u64 next, due_ns;
	char next_name[40];
};

/* Makes the collector of `plan` write a series. */
void series_attach(struct series *series, struct daemon_plan *plan);

struct series_path {
	char path[sizeof(((struct session *)0)->path) + 40];
};
typedef VEC(struct series_path) series_paths;

/* Oldest first, and the current profile last. One may be gone by the time it is read. */
int series_list(const char *session_path, series_paths *paths, struct err *err);
