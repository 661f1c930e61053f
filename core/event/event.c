/* From an event's text to its encoding on each PMU. */

#include "core/base/file.h"
#include "core/base/parse.h"
#include "core/base/text.h"
#include "core/event/generic.h"
#include "core/event/sysfs.h"
#include "core/event/tables.h"
#include "core/event/traced.h"

#if defined CONFIG_TARGET_X86_64 || defined CONFIG_FEATURE_CPU_TABLES
#define MAY_BE_HYBRID true
#else
#define MAY_BE_HYBRID false
#endif

bool event_next_text(const char **list, char *text, size_t size)
{
	bool in_terms = false;
	size_t length = 0;

	*list += strspn(*list, ", \t\r\n");
	for (; (*list)[length] && (in_terms || (*list)[length] != ','); length++)
		in_terms ^=
			(*list)[length] == '/' && !memchr(*list, ':', length); /* not of a path */
	text_copy(text, MIN(size, length + 1), *list);
	text_trim(text);
	*list += length;
	return length;
}

/* Sets the encoding of a named event on one kind of core. */
static bool look_up(const struct pmu *pmu, struct event *event, bool also_lacked)
{
	struct table_event row;

	if (ENABLED(FEATURE_CPU_TABLES) && pmu_find_event(pmu, event->name, 0, &row)) {
		TEXT_COPY(event->name, row.name);
		event->type = PERF_TYPE_RAW;
		event->config = row.number;
		event->config1 = event->config2 = 0;
		return also_lacked || !row.lacked;
	}
	return ENABLED(FEATURE_SYSFS_EVENTS) && sysfs_encode(pmu->name, event->name, event);
}

struct nearest {
	const char *typed;
	u32 distance;
	char names[160];
};

static void consider(struct nearest *nearest, const char *name)
{
	u32 distance = names_distance(nearest->typed, name);

	if (ENABLED(FEATURE_CPU_TABLES) && strlen(nearest->typed) > 3 &&
	    strcasestr(name, nearest->typed))
		distance = MIN(distance, 3);
	if (distance < nearest->distance) {
		nearest->distance = distance;
		*nearest->names = 0;
	}
	if (distance == nearest->distance && strlen(nearest->names) < 40 &&
	    !strstr(nearest->names, name))
		TEXT_APPEND(nearest->names, "%s%s", *nearest->names ? " or " : "", name);
}

static int refuse_unknown(const struct machine *machine, const char *name, struct err *err)
{
	struct nearest nearest = { name, MIN(2 + (u32)strlen(name) / 4, (u32)strlen(name) - 1),
				   "" };
	struct event generic;

	for (u32 i = 0; ENABLED(FEATURE_SUGGESTIONS) && generic_event(i, &generic); i++)
		consider(&nearest, generic.name);
	for (u32 i = 0; ENABLED(FEATURE_CPU_TABLES) && i < machine->pmu_count; i++)
		for (struct table_walk walk = { .backend = machine->pmus[i].backend };
		     table_next_event(&walk);)
			consider(&nearest, walk.event.name);
	if (ENABLED(FEATURE_SUGGESTIONS) && *nearest.names)
		return err_usage(err, "unknown event '%s'; did you mean %s?", name, nearest.names);
	return err_usage(err, "unknown event '%s'; %s", name,
			 ENABLED(APPLET_EVENTS) ? "see opbox events"
						: "try cycles, cpu-clock or a number such as r11");
}

static int parse_name(struct event *event, const struct machine *machine, const char *name,
		      struct err *err)
{
	const char *digits = name + 1;

	if (generic_find(name, event))
		return 0;
	*event = (struct event){ .origin = EVENT_RAW, .type = PERF_TYPE_RAW, .is_hardware = true };
	if (text_after(digits, "0x"))
		digits += 2;
	if ((*name | 0x20) == 'r' && scan_u64(&digits, 16, &event->config) && !*digits) {
		TEXT_FORMAT(event->name, "r%02llx", event->config);
		return 0;
	}
	event->origin = EVENT_NAMED;
	if (TEXT_COPY(event->name, name) && !strpbrk(name, "=,"))
		for (u32 i = 0; i < machine->pmu_count; i++)
			if (look_up(&machine->pmus[i], event, true))
				return 0;
	return refuse_unknown(machine, name, err);
}

static bool parse_modifier(struct event *event, const char *text)
{
	bool user = strpbrk(text, "uU"), kernel = strpbrk(text, "kK");

	if (*text && !text[strspn(text, "ukUK")]) {
		event->exclude_user = !user;
		event->exclude_kernel = !kernel;
		return true;
	}
	if (event->period)
		return false;
	return (parse_count(text, &event->period) ||
		(event->is_clock && parse_duration(text, 1, &event->period))) &&
	       event->period && event->period <= INT64_MAX;
}

/* Whether what follows the first colon is a name, and no period or mode. */
static bool is_traced(const char *text)
{
	size_t length = strcspn(text, ":/");
	const char *second = text_skip_space(text + length + (text[length] == ':'));
	char first[EVENT_TEXT_BYTES];
	struct event known;

	text_copy(first, length + 1, text);
	if (text[length] != ':' || generic_find(text_trim(first), &known))
		return false;
	return names_include("kprobe,uprobe", text_trim(first)) ||
	       ((*second < '0' || *second > '9') && strcspn(second, ": ") > strspn(second, "ukUK"));
}

int event_parse(struct event *event, const struct machine *machine, const char *text,
		struct err *err)
{
	char copy[EVENT_TEXT_BYTES], *rest = copy, *slash;
	int rc;

	if (!TEXT_COPY(copy, text))
		return refuse_unknown(machine, copy, err);
	slash = strrchr(copy, '/');
	if (ENABLED(FEATURE_TRACEPOINTS) && is_traced(copy)) {
		const char *group = text_trim(strsep(&rest, ":"));

		rc = traced_parse(event, group, &rest, err);
	} else if (!slash) {
		rc = parse_name(event, machine, text_trim(strsep(&rest, ":")), err);
	} else if (!ENABLED(FEATURE_SYSFS_EVENTS)) {
		rc = err_lacks(err, "PMU/TERMS/ events", "FEATURE_SYSFS_EVENTS");
	} else if (slash == strchr(copy, '/')) {
		rc = err_usage(err, "the event '%s' lacks its last slash; write PMU/TERMS/", text);
	} else {
		*slash++ = 0;
		rest = *slash ? slash + (*slash == ':') : NULL;
		rc = sysfs_parse(event, machine, text_trim(copy), err);
	}
	while (!rc && rest) {
		const char *modifier = text_trim(strsep(&rest, ":"));

		if (!parse_modifier(event, modifier))
			rc = err_usage(err,
				       "':%s' in the event '%s' is neither a period nor a mode; "
				       "write NAME[:PERIOD][:u|:k]",
				       modifier, text);
	}
	return rc;
}

static bool encode_on(const struct pmu *pmu, bool mixed, struct event *event)
{
	if (mixed && !*pmu->name && !pmu->kind)
		return false;
	if (ENABLED(FEATURE_SYSFS_EVENTS) && event->origin == EVENT_OF_PMU)
		return event->type == pmu->type;
	if (event->origin == EVENT_NAMED && !look_up(pmu, event, false))
		return false;
	if (mixed && event->type == PERF_TYPE_RAW)
		event->type = pmu->type;
	/* Hybrid x86 takes the PMU of a generic event in the upper half; Arm finds it by the CPU. */
	if (MAY_BE_HYBRID && event->origin == EVENT_GENERIC && text_after(pmu->name, "cpu_"))
		event->config |= (u64)pmu->type << 32;
	return true;
}

int event_encode(const struct event *event, const struct machine *machine, u32 cpu,
		 struct perf_event_attr *attr)
{
	struct event encoded = *event;
	bool found = !event->is_hardware || !machine->pmu_count;

	for (u32 i = 0; !found && i < machine->pmu_count; i++)
		found = (cpu == NONE || cpuset_has(&machine->pmus[i].cpus, cpu)) &&
			encode_on(&machine->pmus[i], machine_is_mixed(machine), &encoded);
	if (!found)
		return -ENOENT;
	attr->type = encoded.type;
	attr->config = encoded.config;
	attr->config1 = encoded.config1;
	attr->config2 = encoded.config2;
	return 0;
}
