#include "core/image/elf_aliases.h"
#include "core/image/elf_go.h"
#include "core/image/names.h"
#include "core/image/symbols.h"
#include "core/image/unwind_index.h"

bool lookup_add_offset(struct lookup *lookup, const struct elf_file *elf, u64 offset, u32 id)
{
	u64 address;

	if (!elf_offset_to_address(elf, offset, &address))
		return false;
	lookup_add(lookup, address, id);
	return true;
}

static bool offer_table(struct lookup *lookup, struct aliases *aliases, const struct elf_file *elf,
			u32 type)
{
	struct symbol_table table;
	struct elf_symbol symbol;

	if (!elf || !symbols_open(&table, elf, type))
		return false;
	while (symbols_next_code(&table, &symbol)) {
		enum symbol_rank rank = symbol.binding == STB_LOCAL  ? RANK_LOCAL
					: symbol.binding == STB_WEAK ? RANK_WEAK
								     : RANK_GLOBAL;

		if (!lookup_offer(lookup, symbol.start, symbol.size))
			continue;
		if (!symbol.size && type == SHT_DYNSYM)
			rank = RANK_UNSURE;
		lookup_accept(lookup, symbol.start,
			      symbol.size ? symbol.start + symbol.size : symbol.section_end,
			      symbol.size, rank, symbol_name(&table, &symbol));
		if (symbol.size && symbol.type == STT_FUNC &&
		    !aliases_add(aliases, &symbol, symbol_name(&table, &symbol)))
			lookup->out_of_memory = true;
	}
	return true;
}

/* Unwind tables know where functions start, also those whose symbols were stripped. */
static void apply_bounds(struct lookup *lookup, struct elf_file *elf)
{
	struct elf_function function = { 0 };

	vec_each(&lookup->queries, query) {
		bool is_unsure = query->rank == RANK_UNSURE, is_known;

		if (query->sized)
			continue;
		is_known = ENABLED(UNWIND_TABLE) &&
			   (query->address < function.end ||
			    elf_unwind_bounds(elf, query->address, &function));
		if (is_known ? function.start > query->start ||
				       (is_unsure && function.start != query->start)
			     : is_unsure)
			query->end = query->name = 0;
		if (is_known && !query->end) {
			query->start = function.start;
			query->end = function.end;
		}
	}
}

void names_from_elf(struct lookup *lookup, struct elf_file *elf)
{
	struct aliases aliases = { 0 };
	bool is_whole = offer_table(lookup, &aliases, elf, SHT_SYMTAB);

	is_whole |= offer_table(lookup, &aliases, elf->debug, SHT_SYMTAB);
	if (ENABLED(FEATURE_MINIDEBUG) && !is_whole) {
		struct elf_file *mini = minidebug_open(elf);

		offer_table(lookup, &aliases, mini, SHT_SYMTAB);
		elf_close(mini);
	}
	offer_table(lookup, &aliases, elf, SHT_DYNSYM);
	aliases_finish(&aliases, lookup);
	if (ENABLED(FEATURE_READ_CACHE))
		elf_cache_reads(elf);
	if (ENABLED(FEATURE_GO_NAMES) && !is_whole)
		names_from_go(lookup, elf);
	if (ENABLED(FEATURE_PLT))
		names_from_plt(lookup, elf);
	lookup_finish(lookup);
	apply_bounds(lookup, elf);
	if (ENABLED(FEATURE_READ_CACHE))
		elf_forget_reads(elf);
}
