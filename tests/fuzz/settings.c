/* Both settings files. What the first accepts must come back the same from what it writes. */

#include <stdlib.h>

#include "applets/oprofile/daemonrc.h"
#include "applets/settings.h"

static bool rewrite(const char *text, size_t length, char *to, size_t size)
{
	char *copy = strndup(text, length);
	struct settings settings = { 0 };
	struct err err;
	bool done = !settings_parse(&settings, copy, &err) &&
		    settings_format(&settings, true, to, size);

	options_free(settings_options, &settings);
	free(copy);
	return done;
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t count)
{
	static char once[8192], twice[8192];
	char *copy = strndup((const char *)bytes, count);
	struct daemonrc rc = { 0 };
	struct err err;

	daemonrc_parse(&rc, copy, &err);
	free(copy);
	if (rewrite((const char *)bytes, count, once, sizeof(once)) &&
	    (!rewrite(once, sizeof(once), twice, sizeof(twice)) || strcmp(once, twice) != 0))
		abort();
	return 0;
}
