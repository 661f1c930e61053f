//kconfig: config FEATURE_OPTION_HELP
//kconfig:	bool "describe each option in --help"
//kconfig:	default SET_DEFAULT
//kconfig:	help
//kconfig:	  Without it, --help gives the usage, the options' names and an example.
#include "applets/options.h"
#include "core/base/text.h"

#define HELP_COLUMN 28

void options_write_help(const struct option *table, struct out *out)
{
	struct option_walk walk = { .next = table };

	while (option_next(&walk)) {
		char usage[64] = "      ";

		if (!walk.row->is_listed)
			continue;
		if (walk.row->letter)
			TEXT_FORMAT(usage, "  -%c%s", walk.row->letter, *walk.name ? ", " : "");
		TEXT_APPEND(usage, "%s%s %s", *walk.name ? "--" : "", walk.name, walk.value);
		out_printf(out, "%-*s  ", HELP_COLUMN - 2, usage);
		out_wrapped(out, walk.help, MAX(strlen(usage) + 2, HELP_COLUMN), HELP_COLUMN);
	}
}
