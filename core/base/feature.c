#include "core/base/feature.h"

#include "core/base/text.h"
#include "generated/features.h"

const char *feature_symbol(enum feature_kind kind, const char *name)
{
	static const struct {
		char prefix[8];
		const char *names;
	} kinds[] = {
		[KIND_APPLET] = { "APPLET_", APPLET_NAMES },
		[KIND_FORMAT] = { "FORMAT_", FORMAT_NAMES },
		[KIND_SOURCE] = { "SOURCE_", SOURCE_NAMES },
	};
	static char symbol[48];
	char item[32];

	for (const char *list = kinds[kind].names; text_next_item(&list, item, sizeof(item));)
		if (names_equal(item, name)) {
			TEXT_FORMAT(symbol, "%s%s", kinds[kind].prefix, item);
			return symbol;
		}
	return NULL;
}
