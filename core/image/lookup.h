#pragma once

/*
 * Names a batch of addresses from symbols that stream past in any order. A profile hits few of a
 * file's symbols, so sorting the addresses is much cheaper than loading and sorting the symbols.
 */

#include "core/base/strings.h"

/* Of two names for the same code, the higher rank wins. */
enum symbol_rank {
	RANK_UNSURE, /* it has no size, and the symbols that follow it may have been stripped */
	RANK_LOCAL,
	RANK_WEAK,
	RANK_GLOBAL,
	RANK_LATEST, /* replaces whatever held its addresses before */
};

struct query {
	u64 address;
	u64 start, end;     /* of what holds it; end is 0 until that is known */
	u64 floor, ceiling; /* how near other symbols come on each side; 0 for none */
	u32 name;           /* for lookup_name */
	u32 module;         /* for lookup_module */
	u32 id;             /* the caller's */
	u8 rank;
	bool sized;
};

/* All zeros is an empty one. Add, sort, offer, finish. */
struct lookup {
	VEC(struct query) queries;
	byte_buffer names;
	struct strings modules;
	u32 last_name, module;
	u64 steps_left;
	bool out_of_memory;
};

void lookup_add(struct lookup *lookup, u64 address, u32 id);
void lookup_sort(struct lookup *lookup);

/*
 * Offers a symbol, of size 0 if it runs up to the next. Only when that returns true is its name
 * needed, and passed to lookup_accept. `end` is then start + size, or the limit of a sizeless one.
 */
bool lookup_offer(struct lookup *lookup, u64 start, u64 size);
void lookup_accept(struct lookup *lookup, u64 start, u64 end, bool sized, enum symbol_rank rank,
		   const char *name);
void lookup_symbol(struct lookup *lookup, u64 start, u64 size, enum symbol_rank rank,
		   const char *name); /* both steps, for one with a size */
/* The symbols accepted from now on belong to this kernel module, or with "" to none. */
void lookup_enter_module(struct lookup *lookup, const char *module);
void lookup_finish(struct lookup *lookup);

const char *lookup_name(const struct lookup *lookup, const struct query *query);   /* or "" */
const char *lookup_module(const struct lookup *lookup, const struct query *query); /* or "" */
void lookup_free(struct lookup *lookup);
