#include "core/image/kallsyms.h"

#include "core/base/parse.h"
#include "core/base/text.h"
#include "core/sys/clock.h"
#include "core/sys/file.h"

/* No kernel function is this long. It ends the last symbol before a hole. */
#define MAX_FUNCTION_BYTES (256U << 10)
#define LINES_BETWEEN_CLOCKS 64
#define LINES_KEPT 6 /* for names that share an address */
#define MAX_ANCHORS 16

/* Lines are "ADDRESS TYPE NAME". Returns the name, or NULL for a line of another form. */
static const char *parse_line(const char *line, u64 *address, bool *is_code)
{
	if (!scan_u64(&line, 16, address))
		return NULL;
	line = text_skip_space(line);
	*is_code = (*line | 0x20) == 't' || (*line | 0x20) == 'w';
	return *line ? text_skip_space(line + 1) : NULL;
}

int kallsyms_open_live(void)
{
	return sys_open(AT_FDCWD, "/proc/kallsyms", O_RDONLY, 0);
}

int kallsyms_shows_addresses(int fd)
{
	struct lines lines;
	const char *line;
	bool is_code = false;
	u64 address = 0;

	/* Per-CPU variables come first on x86, and the first of them is at 0 for everyone. */
	lines_adopt(&lines, fd);
	while (!is_code && !address && (line = lines_next(&lines)))
		parse_line(line, &address, &is_code);
	lines_close(&lines);
	return lines.error ? lines.error : address != 0;
}

/* Keeps a module's last function from claiming code that lies after the module. */
static void offer_module_ends(struct lookup *lookup, struct lines *lines)
{
	const char *line;

	lines_open(lines, "/proc/modules"); /* NAME SIZE USERS NEEDED-BY STATE 0xADDRESS */
	while ((line = lines_next(lines))) {
		const char *size_at = strchr(line, ' '), *start_at = strcasestr(line, " 0x");
		u64 size, start;

		if (start_at && scan_u64(&size_at, 10, &size) && scan_u64(&start_at, 0, &start))
			lookup_offer(lookup, start + size, 0);
	}
	lines_close(lines);
}

/* Cuts "\t[MODULE]" off the end of a line, and returns the module or "". */
static const char *split_module(char *line)
{
	char *bracket = strchr(line, '[');

	if (!bracket)
		return "";
	*bracket++ = 0;
	bracket[strcspn(bracket, "]")] = 0;
	return bracket;
}

void kallsyms_begin(struct kallsyms_pass *pass, int fd, bool is_live)
{
	pass->text_start = 0;
	pass->passed = 0;
	pass->is_live = is_live;
	lines_adopt(&pass->lines, fd);
}

/* Returns whether no later line can matter. */
static bool offer_line(struct kallsyms_pass *pass, struct lookup *lookup, char *line)
{
	const struct query *queries = lookup->queries.at;
	const char *module = split_module(line), *name;
	bool is_code;
	u64 address;

	name = parse_line(text_trim(line), &address, &is_code);
	if (!name || !address)
		return false;
	if (!pass->text_start && is_code)
		pass->text_start = address;
	if (lookup_offer(lookup, address, 0) && is_code && strcmp(name, "_etext") != 0 &&
	    strcmp(name, "_einittext") != 0 && name[0] != '$') {
		lookup_enter_module(lookup, module);
		lookup_accept(lookup, address, address + MIN(MAX_FUNCTION_BYTES, ~address), false,
			      RANK_GLOBAL, name);
	}
	while (!module[0] && pass->passed < lookup->queries.len &&
	       queries[pass->passed].address < address)
		pass->passed++;
	/* The kernel proper comes first, in order. Modules follow, and may lie below it. */
	return pass->is_live && pass->text_start && pass->text_start <= queries[0].address &&
	       address > queries[lookup->queries.len - 1].address && !module[0];
}

/* The kernel proper is in order, so of a block that ends before the next query only the end matters. */
static void skip_block(struct kallsyms_pass *pass, const struct lookup *lookup)
{
	struct lines *lines = &pass->lines;
	const char *start = lines->buffer + lines->start, *at = lines->buffer + lines->end,
		   *last = NULL;
	u64 address;

	if (!pass->is_live || !pass->text_start || pass->passed == lookup->queries.len)
		return;
	for (u32 kept = 0; kept <= LINES_KEPT && at > start;)
		if (*--at == '\n' && ++kept == 2)
			last = at + 1;
	if (at > start && last && !memchr(at, '[', (size_t)(lines->buffer + lines->end - at)) &&
	    scan_u64(&last, 16, &address) && address < lookup->queries.at[pass->passed].address)
		lines->start = (u32)(at + 1 - lines->buffer);
}

bool kallsyms_continue(struct kallsyms_pass *pass, struct lookup *lookup, u64 until_ns)
{
	bool is_done = !lookup->queries.len;
	char *line;

	for (u32 count = 1; !is_done && (line = lines_next(&pass->lines)); count++) {
		is_done = offer_line(pass, lookup, line);
		if (ENABLED(FAST_SAMPLE_PATH) && line == pass->lines.buffer)
			skip_block(pass, lookup);
		if (!is_done && count % LINES_BETWEEN_CLOCKS == 0 && sys_now() > until_ns)
			return false;
	}
	lines_close(&pass->lines);
	/* After a failed read, the last name seen would stand in for those that were not. */
	if (pass->lines.error)
		vec_each(&lookup->queries, query)
			if (!query->sized)
				query->end = query->name = 0;
	if (pass->is_live && !is_done)
		offer_module_ends(lookup, &pass->lines);
	lookup_finish(lookup);
	return true;
}

void names_from_kallsyms(struct lookup *lookup, int fd, bool is_live)
{
	struct kallsyms_pass pass;

	kallsyms_begin(&pass, fd, is_live);
	kallsyms_continue(&pass, lookup, UINT64_MAX);
}

bool kallsyms_agrees(int fd, const struct profile *profile, u32 image)
{
	const struct name_key *anchors[MAX_ANCHORS];
	struct lines lines;
	u32 count = 0;
	char *line;

	vec_each(&profile->names, saved)
		if (saved->key.image == image && saved->key.name && count < MAX_ANCHORS)
			anchors[count++] = &saved->key;
	lines_adopt(&lines, fd);
	while (count && (line = lines_next(&lines))) {
		const char *name;
		bool is_code;
		u64 address;

		split_module(line);
		name = parse_line(text_trim(line), &address, &is_code);
		for (u32 i = count; name && i--;)
			if (anchors[i]->start == address &&
			    !strcmp(profile_text(profile, anchors[i]->name), name))
				anchors[i] = anchors[--count];
	}
	lines_close(&lines);
	return !count;
}
