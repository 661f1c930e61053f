#pragma once

/* Names the methods of a dex file, standard or compact. Its bytes are not trusted. */

#include "core/profile/profile.h"

struct dex_method {
	u32 code, id;
};

struct dex {
	/* Set these, and zero the rest. */
	int fd;
	u64 base;

	bool is_compact;
	u32 data, end; /* from the base: where most offsets count from, and where all ends */
	u32 strings, types, method_ids, classes, class_count;
	bool is_indexed;
	VEC(struct dex_method) methods;
};

bool dex_open(struct dex *dex, u64 bytes); /* reads its header */
/* The method whose instructions hold an offset from the base. Returns where its code starts, or 0. */
u32 dex_name(struct dex *dex, u32 offset, char name[MAX_NAME_BYTES]);
