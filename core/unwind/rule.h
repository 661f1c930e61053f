#pragma once

/* How to get from a frame's registers to its caller's. Every kind of table is reduced to this. */

#include "arch/isa/isa.h"

/* What an offset is added to: one of the frame's own slots, or one of these. */
enum { BASE_CALLER_SP = SLOTS, BASE_ZERO, BASE_UNKNOWN };

/* x86 has no link register, which leaves room for any other that a table bases a frame on. */
#define BASE_SCRATCH SLOT_LINK

/* base + offset, or with `loaded` the word at that address. */
struct value {
	unsigned base : 3;
	unsigned loaded : 1;
	signed offset : 28; /* on top, so that one shift gives it */
};

#define MAX_VALUE_OFFSET ((1 << 27) - 1)
#define VALUE_UNKNOWN ((struct value){ .base = BASE_UNKNOWN })

struct rule {
	struct value caller[SLOTS];
	u8 sp_extra;     /* added to a stack pointer that was loaded */
	u8 scratch;      /* the DWARF number of the register that BASE_SCRATCH stands for */
	u8 dex_register; /* by a table: where ART's interpreter keeps its place, plus 1 */
	bool is_plain;   /* as rule_make_plain has found, where someone has asked */
};

enum rule_kind {
	RULE_NONE,
	RULE_INFERRED, /* from the code or the frame pointer */
	RULE_STATED,   /* by a table */
	RULE_SIGNAL,   /* the "caller" was interrupted, so all its registers are live */
	RULE_OUTERMOST,
};

static inline struct value value_of(u32 base)
{
	return (struct value){ .base = base & 7 };
}

/* Only for an ISA that has scratch registers. */
static inline bool rule_uses_scratch(const struct rule *rule)
{
	return rule->caller[SLOT_SP].base == BASE_SCRATCH ||
	       rule->caller[SLOT_PC].base == BASE_SCRATCH;
}

struct value value_plus(struct value value, i32 offset);
struct value value_at(struct value address, i32 offset); /* the word at address + offset */
bool value_is(struct value value, u32 slot);             /* that slot, unchanged */

/* The rule of a function that has no frame, as at its first instruction. */
void rule_frameless(struct rule *rule, const struct isa *isa);
/* Sets is_plain if the frame has a fixed size, and holds the return address and all that is saved. */
bool rule_make_plain(struct rule *rule, const struct isa *isa);
