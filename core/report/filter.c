//kconfig: config FEATURE_REPORT_FILTERS
//kconfig:	bool "report: filter by process, thread, image and CPU"
//kconfig:	default SET_DEFAULT

#include "core/report/filter.h"

#include "core/base/parse.h"
#include "core/base/text.h"

#define KERNEL_NAME_BYTES 15 /* the kernel cuts the names of tasks to this */

static bool item_matches(const char *item, const char *name, const char *path, i32 id)
{
	u64 number;

	if (parse_u64(item, &number) && number == (u64)id)
		return true;
	if (strlen(name) == KERNEL_NAME_BYTES ? !!text_after(item, name) : !strcmp(item, name))
		return true;
	if (strlen(item) == KERNEL_NAME_BYTES && strstr(name, item)) /* as ps shows it */
		return true;
	/* "kernel" finds [kernel]. */
	if (*path == '[' && text_after(path + 1, item) && !strcmp(path + 1 + strlen(item), "]"))
		return true;
	return !strcmp(item, path) || !strcmp(item, path_base(path));
}

static bool list_matches(const word_list *list, const char *name, const char *path, i32 id)
{
	vec_each(list, word) {
		const char *rest = *word;
		char item[512];

		/* First as a whole, for a name that holds a comma. */
		if (**word && item_matches(*word, name, path, id))
			return true;
		while (text_next_item(&rest, item, sizeof(item)))
			if (item_matches(item, name, path, id))
				return true;
	}
	return !list->len;
}

static bool filter_selects(const void *user, const struct report_sample *sample)
{
	const struct report_filter *filter = user;

	if (filter->cpus && !cpuset_has(&filter->cpu_set, sample->cpu))
		return false;
	return list_matches(&filter->processes, sample->process, sample->program, sample->pid) &&
	       list_matches(&filter->threads, sample->thread, "", sample->tid) &&
	       (!sample->image || list_matches(&filter->images, "", sample->image, -1));
}

int report_use_filter(struct report *report, struct report_filter *filter, struct err *err)
{
	if (filter->cpus && !cpuset_parse(&filter->cpu_set, filter->cpus))
		return err_usage(err, "--cpu cannot be '%s'; give a list such as 0,2-3",
				 filter->cpus);
	report->select = filter_selects;
	report->filter = filter;
	return 0;
}
