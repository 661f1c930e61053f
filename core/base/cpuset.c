#include "core/base/cpuset.h"

#include "core/base/file.h"
#include "core/base/parse.h"
#include "core/base/text.h"
#include "core/sys/process.h"

bool cpuset_has(const struct cpuset *set, u32 cpu)
{
	return cpu < MAX_CPUS && set->words[cpu / CPUSET_WORD_BITS] >> cpu % CPUSET_WORD_BITS & 1;
}

void cpuset_add(struct cpuset *set, u32 cpu)
{
	if (cpu < MAX_CPUS)
		set->words[cpu / CPUSET_WORD_BITS] |= 1UL << cpu % CPUSET_WORD_BITS;
}

u32 cpuset_next(const struct cpuset *set, u32 from)
{
	for (u32 cpu = from; cpu < MAX_CPUS; cpu++) {
		if (!set->words[cpu / CPUSET_WORD_BITS])
			cpu |= CPUSET_WORD_BITS - 1;
		else if (cpuset_has(set, cpu))
			return cpu;
	}
	return NONE;
}

u32 cpuset_count(const struct cpuset *set)
{
	u32 count = 0;

	cpuset_each(set, cpu)
		count++;
	return count;
}

bool cpuset_parse(struct cpuset *set, const char *list)
{
	char item[32];

	*set = (struct cpuset){ 0 };
	while (text_next_item(&list, item, sizeof(item))) {
		const char *at = item;
		u64 first, last;

		if (!scan_u64(&at, 10, &first))
			return false;
		at = text_skip_space(at);
		last = first;
		if (*at && (*at != '-' || !parse_u64(at + 1, &last)))
			return false;
		if (first > last || last >= MAX_CPUS)
			return false;
		while (first <= last)
			cpuset_add(set, (u32)first++);
	}
	return cpuset_count(set);
}

void cpuset_format(const struct cpuset *set, char *text, size_t size)
{
	*text = 0;
	cpuset_each(set, cpu) {
		if (!cpuset_has(set, cpu - 1))
			text_append(text, size, "%s%u", *text ? "," : "", cpu);
		else if (!cpuset_has(set, cpu + 1))
			text_append(text, size, "-%u", cpu);
	}
}

static bool read_list(struct cpuset *set, const char *name)
{
	char list[512];

	file_read_text(list, sizeof(list), "/sys/devices/system/cpu/%s", name);
	return cpuset_parse(set, list);
}

void cpuset_online(struct cpuset *set)
{
	struct lines lines;
	const char *line;
	u64 cpu;

	if (read_list(set, "online"))
		return;
	lines_open(&lines, "/proc/stat");
	while ((line = lines_next(&lines)) && (line = text_after(line, "cpu")))
		if (*line != ' ' && scan_u64(&line, 10, &cpu))
			cpuset_add(set, (u32)cpu);
	lines_close(&lines);
	if (!cpuset_count(set) && sys_get_affinity(0, set->words, sizeof(*set)) < 0)
		cpuset_add(set, 0);
}

void cpuset_present(struct cpuset *set)
{
	if (!read_list(set, "present"))
		cpuset_online(set);
}
