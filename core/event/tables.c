//kconfig: config FEATURE_CPU_TABLES
//kconfig:	bool
#include "core/event/tables.h"

#include "core/base/file.h"
#include "core/base/parse.h"
#include "core/base/text.h"
#include "core/event/sysfs.h"

#define LAST_ALWAYS_LISTED 0x30

/* Copies up to one of `ends`, and returns what follows that character. */
static const char *take(const char *text, const char *ends, char *to, size_t size)
{
	size_t length = strcspn(text, ends);

	text_copy(to, MIN(size, length + 1), text);
	return text + length + (text[length] != 0);
}

static bool in_ranges(const char *ranges, u64 number)
{
	u64 first, last;

	while (scan_u64(&ranges, 16, &first)) {
		last = first;
		if (*ranges == '-') {
			ranges++;
			scan_u64(&ranges, 16, &last);
		}
		if (number >= first && number <= last)
			return true;
	}
	return false;
}

static bool next_row(struct table_walk *walk)
{
	struct table_event *event = &walk->event;

	while (!walk->next || !*walk->next) {
		const struct cpu_backend *table = walk->backend;

		if (table == walk->table)
			return false;
		while (table->base != walk->table)
			table = table->base;
		walk->table = table;
		walk->next = table->events;
	}
	scan_u64(&walk->next, 16, &event->number);
	walk->next = take(walk->next + 1, " ", event->name, sizeof(event->name));
	walk->next = take(walk->next, "\n", event->description, sizeof(event->description));
	event->lacked = walk->table != walk->backend && walk->backend->implements &&
			!in_ranges(walk->backend->implements, event->number);
	return true;
}

bool table_next_event(struct table_walk *walk)
{
	while (next_row(walk))
		if (!walk->event.lacked || (walk->event.number < COMMON_EVENTS &&
					    !(walk->backend->traits & CPU_TABLE_PARTIAL)))
			return true;
	return false;
}

bool table_find_event(const struct cpu_backend *backend, const char *name, u64 number,
		      struct table_event *found)
{
	for (struct table_walk walk = { .backend = backend }; table_next_event(&walk);) {
		*found = walk.event;
		if (name ? names_equal(name, found->name) : number == found->number)
			return true;
	}
	return false;
}

static bool is_in_sysfs(const struct pmu *pmu, const char *name)
{
	char terms[2];

	return file_read_text(terms, sizeof(terms), PMU_DIRECTORY "/%s/events/%s", pmu->name,
			      name) > 0;
}

bool pmu_find_event(const struct pmu *pmu, const char *name, u64 number, struct table_event *found)
{
	if (!table_find_event(pmu->backend, name, number, found))
		return false;
	/* The kernel never lists event 0, before Linux 4.4 none, and in 4.19 none past 0x30. */
	if (pmu->backend->traits & CPU_LISTS_EVENTS && found->number &&
	    found->number <= LAST_ALWAYS_LISTED && strncasecmp(pmu->name, "armv7", 5) != 0 &&
	    is_in_sysfs(pmu, "cpu_cycles"))
		found->lacked |= !is_in_sysfs(pmu, found->name);
	return true;
}

bool table_find_line(const char *lines, const char *key, char *rest, size_t size)
{
	char word[TABLE_NAME_BYTES];

	while (lines && *lines) {
		lines = take(take(lines, " ", word, sizeof(word)), "\n", rest, size);
		if (names_equal(word, key))
			return true;
	}
	return false;
}

bool table_find_stand_in(const struct cpu_backend *backend, const char *lacked, char *name,
			 size_t size)
{
	for (; backend; backend = backend->base)
		if (table_find_line(backend->stand_ins, lacked, name, size))
			return true;
	return false;
}

static bool is_marked(const struct cpu_backend *backend, const char *text)
{
	char mark[32];

	for (const char *marks = backend->marks; *marks;) {
		size_t length;

		marks = take(marks, " ", mark, sizeof(mark));
		length = strlen(mark);
		for (const char *at = text; *at; at++) {
			char part[sizeof(mark)];

			text_copy(part, length + 1, at);
			/* A Cortex-A53 is no Cortex-A5. */
			if (names_equal(part, mark) && (at[length] < '0' || at[length] > '9'))
				return true;
		}
	}
	return false;
}

const struct cpu_backend *backend_detect(const char *pmu_name, const char *identity)
{
	const struct cpu_backend *best = NULL;
	u32 best_score = 0;

	/* A 32-bit kernel may drive an Armv8 core as a Cortex-A7, as the Raspberry Pi's does. */
	if (text_after(identity, "41:d") && !strncasecmp(pmu_name, "armv7", 5))
		pmu_name = "armv8";
	registry_each(cpus, each) {
		u32 score = is_marked(*each, pmu_name) ? 2 : is_marked(*each, identity);

		if (score && !((*each)->traits & CPU_FAMILY))
			score += 2;
		if (score > best_score) {
			best_score = score;
			best = *each;
		}
	}
	return best;
}

const struct cpu_backend *backend_named(const char *name)
{
	registry_each(cpus, each) {
		const char *short_name = strchr((*each)->name, '-');

		if (names_equal(name, (*each)->name) || names_equal(name, (*each)->oprofile_type) ||
		    (short_name && names_equal(name, short_name + 1)))
			return *each;
	}
	return backend_detect(name, "");
}

const struct cpu_backend *backend_after(const struct cpu_backend *after)
{
	const struct cpu_backend *next = NULL;

	registry_each(cpus, each)
		if ((!after || strverscmp((*each)->name, after->name) > 0) &&
		    (!next || strverscmp((*each)->name, next->name) < 0))
			next = *each;
	return next;
}
