#pragma once

/* All that a walk needs to know of one address in the code, from whichever source is best. */

#include "core/unwind/analysis.h"

#define ANY_CALL (PATTERN_CALL | PATTERN_INDIRECT_CALL)

enum site_flag {
	SITE_NO_CALL = 1,       /* it was given as a return address, but follows no call */
	SITE_MAY_BE_ROOT = 2,   /* it looks like the C library's call of main or of a thread */
	SITE_UNREAD = 4,        /* its code could not be read */
	SITE_TRAMPOLINE = 8,    /* a signal handler or a coroutine returns to it */
	SITE_KEEPS_RECORD = 16, /* the frame pointer leads to its return address */
	SITE_GUESSED = 32,      /* ...which is only assumed, for want of a rule */
	SITE_GENERATED = 64,    /* its rule is from code that the process may since have replaced */
	SITE_OWN_STACK = 128,   /* its function has left the stack of its callers */
};

struct site {
	struct rule rule;
	u8 kind; /* a rule_kind */
	u8 flags;
	u16 read_at; /* for generated code: the walker's count of walks */
};

struct site_finder {
	bool use_tables, use_frame_pointer;
	bool used_debug_frame; /* for the last site */
	u32 file;              /* tells the next site's file from all others; 0 keeps none of it */
	struct code code;
	struct analysis analysis;
	struct code_blocks kept[ENABLED(FAST_SAMPLE_PATH) ? 1 : 0];
};

/* A return address comes with its Thumb bit. `elf` is NULL for code that cannot be read. */
void site_find(struct site_finder *finder, const struct isa *isa, struct elf_file *elf,
	       isa_word offset, bool is_caller, struct site *site);
/* For an address in a mapping of generated code. False, changing nothing, if it cannot be read. */
bool site_find_generated(struct site_finder *finder, const struct isa *isa,
			 const struct mapping *mapping, i32 pid, isa_word address, bool is_caller,
			 struct site *site);
/* A callee that pops its arguments, as in V8, misleads a rule by the stack pointer. */
void site_prefer_record(const struct isa *isa, struct rule *rule);
/* Sets SITE_KEEPS_RECORD if the rule shows that. */
void site_look_for_record(const struct isa *isa, struct site *site);
/* The rule of a function that keeps a chain of frame pointers, on an ISA that has one. */
void site_assume_frame_pointer(const struct isa *isa, struct site *site);
