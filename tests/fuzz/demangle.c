/* Names of C++, Rust and D, alone or folded. */
#include <stdlib.h>

#include "core/image/symbolizer_private.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char name[MAX_NAME_BYTES] = "", plain[64];

	memcpy(name, data, MIN(size, sizeof(name) - 1));
	if (demangle(name, size & 1, plain, sizeof(plain)) && !memchr(plain, 0, sizeof(plain)))
		abort();
	return 0;
}
