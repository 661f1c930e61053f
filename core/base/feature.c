#include "core/base/feature.h"

#include "core/base/text.h"
#include "generated/features.h"

const char *feature_symbol(const char *prefix, const char *name)
{
	static char symbol[48];

	for (const char *at = KCONFIG_SYMBOLS; *at;) {
		size_t length = strcspn(at, " ");
		const char *rest;

		TEXT_FORMAT(symbol, "CONFIG_%.*s", (int)length, at);
		rest = text_after(symbol + strlen("CONFIG_"), prefix);
		if (rest && names_equal(rest, name))
			return symbol;
		at = text_skip_space(at + length);
	}
	return NULL;
}
