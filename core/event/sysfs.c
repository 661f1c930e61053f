//kconfig: config FEATURE_SYSFS_EVENTS
//kconfig:	bool "Events that the kernel lists in sysfs"
//kconfig:	default SET_DEFAULT
//kconfig:	help
//kconfig:	  Named events on cores that have no backend, and perf's PMU/TERMS/ form.
#include "core/event/sysfs.h"

#include "core/base/file.h"
#include "core/base/parse.h"
#include "core/base/text.h"

/* Reads the file whose name equals `name` as event names do. */
static bool read_entry(const char *pmu, const char *directory, const char *name, char *text,
		       size_t size)
{
	const char *entry;
	struct dir dir;
	bool found;

	dir_open(&dir, PMU_DIRECTORY "/%s/%s", pmu, directory);
	while ((entry = dir_next(&dir)) && (!names_equal(entry, name) || strchr(entry, '.')))
		;
	found = entry &&
		file_read_text(text, size, PMU_DIRECTORY "/%s/%s/%s", pmu, directory, entry) > 0;
	dir_close(&dir);
	return found;
}

static u64 *config_named(struct event *event, const char *name)
{
	if (!strcmp(name, "config"))
		return &event->config;
	if (!strcmp(name, "config1"))
		return &event->config1;
	return strcmp(name, "config2") ? NULL : &event->config2;
}

/* A format such as "config:0-7,32-35" spreads the value over those bits, lowest first. */
static bool set_field(const char *pmu, const char *field, u64 value, struct event *event)
{
	u64 *config = config_named(event, field);
	char format[64], *ranges = format;
	struct cpuset bits;

	if (config) {
		*config = value;
		return true;
	}
	if (!read_entry(pmu, "format", field, format, sizeof(format)))
		return false;
	config = config_named(event, strsep(&ranges, ":"));
	if (!config || !ranges || !cpuset_parse(&bits, ranges) || cpuset_next(&bits, 64) != NONE)
		return false;
	cpuset_each(&bits, bit) {
		*config = (*config & ~(1ULL << bit)) | (value & 1) << bit;
		value >>= 1;
	}
	return !value;
}

static bool set_term(const char *pmu, char *term, struct event *event)
{
	const char *field = text_trim(strsep(&term, "="));
	u64 value = 1;

	return (!term || parse_u64(term, &value)) && set_field(pmu, field, value, event);
}

bool sysfs_encode(const char *pmu, const char *terms, struct event *event)
{
	char term[64], listed[EVENT_TEXT_BYTES];
	bool any = false;
	i64 type;

	if (!*pmu || file_read_number(&type, PMU_DIRECTORY "/%s/type", pmu) < 0)
		return false;
	event->type = (u32)type;
	event->config = event->config1 = event->config2 = 0;
	while (text_next_item(&terms, term, sizeof(term))) {
		const char *parts = listed;

		if (!read_entry(pmu, "events", term, listed, sizeof(listed))) {
			if (!any && !strchr(term, '='))
				return false; /* a flag alone is no event */
			TEXT_COPY(listed, term);
		}
		while (text_next_item(&parts, term, sizeof(term)))
			if (!set_term(pmu, term, event))
				return false;
		any = true;
	}
	return any;
}

int sysfs_parse(struct event *event, const struct machine *machine, const char *text,
		struct err *err)
{
	char pmu[EVENT_TEXT_BYTES], *terms = pmu;
	i64 type;

	TEXT_COPY(pmu, text);
	strsep(&terms, "/");
	if (!terms || file_read_number(&type, PMU_DIRECTORY "/%s/type", pmu) < 0)
		return err_usage(err, "there is no PMU '%s'; see " PMU_DIRECTORY, pmu);
	*event = (struct event){ .origin = EVENT_OF_PMU };
	if (!sysfs_encode(pmu, terms, event))
		return err_usage(err, "PMU %s does not take '%s'; see events/ and format/ in %s/%s",
				 pmu, terms, PMU_DIRECTORY, pmu);
	for (u32 i = 0; i < machine->pmu_count; i++)
		event->is_hardware |= !strcmp(machine->pmus[i].name, pmu);
	TEXT_FORMAT(event->name, "%s/", text);
	return 0;
}
