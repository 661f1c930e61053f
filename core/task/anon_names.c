//kconfig: config FEATURE_ANON_NAMES
//kconfig:	bool "Look up the names that programs give to anonymous memory"
//kconfig:	default SET_DEFAULT
#include "core/task/anon_names.h"

#include "core/base/text.h"

bool is_named_anon(const char *path)
{
	return text_after(path, "[anon:");
}

bool next_named_anon(struct lines *maps, struct mapping_record *mapping)
{
	char *line;

	while ((line = lines_next(maps)))
		if (proc_parse_mapping(line, mapping) && is_named_anon(mapping->path))
			return true;
	return false;
}
