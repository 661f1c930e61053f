#include "core/image/elf_aliases.h"

#include "core/base/text.h"
#include "core/image/symbolizer.h"
#include "core/sys/memory.h"

#define MAX_NOTED_BYTES (64U << 20) /* only a hostile file comes near it */
#define MAX_SHOWN 4
#define MAX_LIBRARY_ALIASES 32

bool aliases_add(struct aliases *aliases, const struct elf_symbol *symbol, const char *name)
{
	size_t bytes = strlen(name) + 1;
	struct alias *alias;
	char *copy;

	if (!name[0] || aliases->bytes > MAX_NOTED_BYTES)
		return true;
	aliases->bytes += sizeof(*alias) + bytes;
	copy = sys_alloc(bytes);
	alias = copy ? vec_push(&aliases->all) : NULL;
	if (alias)
		*alias = (struct alias){ symbol->start, symbol->size, memcpy(copy, name, bytes),
					 symbol->binding == STB_WEAK };
	else
		sys_free(copy);
	return alias;
}

static int by_code_and_name(const void *a, const void *b)
{
	const struct alias *left = a, *right = b;

	if (left->start != right->start)
		return left->start > right->start ? 1 : -1;
	if (left->size != right->size)
		return left->size > right->size ? -1 : 1;
	return strcmp(left->name, right->name);
}

/* C libraries give a function further names that are weak, or reserved to them. */
static bool is_own_name(const struct alias *alias)
{
	const char *name = text_after(alias->name, ANDROID_LINKER_PREFIX);

	if (!name)
		name = alias->name;
	if (name[0] == '_' && (name[1] == 'Z' || name[1] == 'R' || name[1] == 'D'))
		return true;
	return !alias->is_weak && !text_after(name, "__") && !text_after(name, "_IO_");
}

/* f and f.localalias, glob and glob64, free and cfree, or two forms of a C++ constructor. */
static bool is_variant(const char *name, const char *later)
{
	const char *first = name;

	if (!strcmp(name, "cfree") && !strcmp(later, "free"))
		return true;
	for (; *name && *name == *later; name++)
		later++;
	if (!*name)
		return !*later || *later == '.' || !strcmp(later, "64");
	return first[0] == '_' && name > first && (name[-1] == 'C' || name[-1] == 'D') &&
	       *name == '1' && *later == '2' && !strcmp(name + 1, later + 1);
}

/* __f beside f marks a C library's function, whatever else it is called. */
static bool is_of_c_library(const struct alias *first, const struct alias *end)
{
	if (end - first > MAX_LIBRARY_ALIASES)
		return false;
	for (; first < end; first++) {
		const char *plain = text_after(first->name, "__");

		for (const struct alias *other = first; plain && other < end; other++)
			if (!strcmp(plain, other->name))
				return true;
	}
	return false;
}

static void name_if_folded(struct lookup *lookup, const struct alias *first,
			   const struct alias *end)
{
	char joined[MAX_NAME_BYTES] = "";
	const char *last = NULL;
	u32 names = 0, own_names = 0;

	for (const struct alias *alias = first; alias < end; alias++) {
		if (last && is_variant(last, alias->name))
			continue;
		last = alias->name;
		own_names += is_own_name(alias);
		if (names <= MAX_SHOWN)
			TEXT_APPEND(joined, "%s%s", names ? FOLDED_MARK : "",
				    names < MAX_SHOWN ? last : "...");
		names++;
	}
	if (own_names > 1 && !is_of_c_library(first, end))
		lookup_symbol(lookup, first->start, first->size, RANK_LATEST, joined);
}

void aliases_finish(struct aliases *aliases, struct lookup *lookup)
{
	struct alias *all = aliases->all.at;

	vec_sort(&aliases->all, by_code_and_name);
	for (u32 first = 0, next = 1; next <= aliases->all.len; next++)
		if (next == aliases->all.len || all[next].start != all[first].start ||
		    all[next].size != all[first].size) {
			name_if_folded(lookup, &all[first], &all[next]);
			first = next;
		}
	vec_each(&aliases->all, alias)
		sys_free(alias->name);
	vec_free(&aliases->all);
}

bool name_is_folded(const char *name)
{
	return strstr(name, FOLDED_MARK);
}

bool name_is_among(const char *name, const char *names)
{
	for (;; names += strlen(FOLDED_MARK)) {
		const char *rest = text_after(names, name);

		if (rest && (!rest[0] || text_after(rest, FOLDED_MARK)))
			return true;
		names = strstr(names, FOLDED_MARK);
		if (!names)
			return false;
	}
}
