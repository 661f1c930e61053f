#pragma once

/* Pieces of generated code, each known by its addresses and by when it was loaded. */

#include "core/image/generated/provider.h"

struct piece {
	u64 start, end;
	u64 reach;                  /* the highest end of this piece and all before it */
	u64 earliest_ns, latest_ns; /* it was loaded between these */
	u32 name;                   /* an offset in `names`, so also the order of loading */
};

/* All zeros is an empty set. */
struct pieces {
	VEC(struct piece) sorted, fresh;
	byte_buffer names;
};

#define MAX_CHOICES 4

/* The code that an address may have held, oldest first, as numbers that rise with each load. */
struct choices {
	u64 at[MAX_CHOICES];
	u32 count; /* can be more than `at` holds */
	u32 zero;
};

/* False when the set is full, or memory is. It can be found only after pieces_settle. */
bool pieces_add(struct pieces *pieces, const struct code_entry *entry, u64 earliest_ns,
		u64 latest_ns);
bool pieces_settle(struct pieces *pieces);
void pieces_free(struct pieces *pieces);
size_t pieces_bytes(const struct pieces *pieces);

struct pick {
	struct choices choices;
	const struct piece *newest; /* or NULL */
	bool knows_start;           /* one of them is known to have been there from the start */
	bool is_late;               /* all were listed only afterwards */
};

/* What an address held between two times. */
struct pick pieces_pick(const struct pieces *pieces, u64 address, u64 from_ns, u64 to_ns);
void pieces_name(const struct pieces *pieces, const struct choices *choices,
		 char name[MAX_NAME_BYTES]);

void choices_add(struct choices *choices, u64 choice);
/* Appends the name of choice `index` to those before it: "a", "a or b", "a or b or ...". */
void choices_join(const struct choices *choices, u32 index, const char *one,
		  char name[MAX_NAME_BYTES]);
