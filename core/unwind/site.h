#pragma once

/* All that a walk needs to know of one address in the code, from whichever source is best. */

#include "core/unwind/analysis.h"

enum site_flag {
	SITE_NO_CALL = 1,     /* it was given as a return address, but follows no call */
	SITE_MAY_BE_ROOT = 2, /* it looks like the C library's call of main or of a thread */
	SITE_UNREAD = 4,      /* its code could not be read */
	SITE_TRAMPOLINE = 8,  /* a signal handler or a coroutine returns to it */
};

struct site {
	struct rule rule;
	u8 kind; /* a rule_kind */
	u8 flags;
};

struct site_finder {
	bool use_tables, use_frame_pointer;
	struct code code;
	struct analysis analysis;
};

/* A return address comes with its Thumb bit. `elf` is NULL for code that cannot be read. */
void site_find(struct site_finder *finder, const struct isa *isa, struct elf_file *elf,
	       isa_word offset, bool is_caller, struct site *site);
/* The rule of a function that keeps a chain of frame pointers, on an ISA that has one. */
void site_assume_frame_pointer(const struct isa *isa, struct site *site);
