#pragma once

/* Rules for code that has no tables, from its own instructions. Needs UNWIND_CODE. */

#include "core/unwind/machine.h"

#define MAX_PENDING_PATHS 32
#define VISITED_BITS 16384

struct path {
	struct machine machine;
	struct value sp_at_call; /* the highest */
	bool passed_call;
	bool has_grown;   /* the frame, since then */
	bool committed;   /* it took a condition for true, and that condition still rules */
	u8 since_release; /* instructions since it gave back stack, counting down */
};

/* The size of frame on which a prologue and a return have agreed. */
struct known_frame {
	u32 file;
	i32 bytes;
	isa_word save; /* the prologue's instruction that saves the link register */
};

#define KNOWN_FRAMES 127

/* Room to work in. All zeros is an empty one; only `known` lasts between calls. */
struct analysis {
	struct path pending[MAX_PENDING_PATHS]; /* a ring, with the likeliest first */
	u32 first, count;
	struct machine_state before; /* the last instruction that had a condition */
	u8 visited[VISITED_BITS / 8];
	struct known_frame known[ENABLED(FAST_SAMPLE_PATH) ? KNOWN_FRAMES : 1];
};

/* With `is_caller`, the address is where a call returns to. */
bool analyse_code(struct analysis *analysis, struct code *code, isa_word address, bool is_caller,
		  struct rule *rule);
/* Only by a path to a return: compilers that run in a process have prologues of their own. */
bool analyse_generated_code(struct analysis *analysis, struct code *code, isa_word address,
			    bool is_caller, struct rule *rule);
/*
 * How far above the stack pointer a function's prologue has put a register, at an address. `start`
 * is the function's, or 0 on an ISA with a link register.
 */
bool analyse_frame_base(struct analysis *analysis, struct code *code, isa_word start,
			isa_word address, u32 slot, i32 *offset);
/* Where a function's first call returns to, or 0; and where its own return address then lies. */
isa_word analyse_first_call(struct analysis *analysis, struct code *code, isa_word start,
			    i32 *link_offset);
