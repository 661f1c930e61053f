/* A dex file, as it lies in the memory of a process. */
#include "core/image/generated/dex.h"

#include <stdlib.h>

#include "core/sys/file.h"
#include "tests/support/memory_file.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct dex dex = { memory_file(data, size) };
	bool is_dex = dex_open(&dex, size);
	char name[MAX_NAME_BYTES];

	dex.class_count = MIN(dex.class_count, 64); /* each costs a call, and finds nothing new */
	for (u32 offset = 0; is_dex && offset < size; offset += 1 + (u32)size / 32)
		if (dex_name(&dex, offset, name) > offset)
			abort();
	vec_free(&dex.methods);
	sys_close(dex.fd);
	return 0;
}
