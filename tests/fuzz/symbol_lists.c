/* The two text formats that name code, kallsyms and perf-PID.map, and the names' demangling. */
#include <stdlib.h>

#include "core/image/generated/generated.h"
#include "core/image/kallsyms.h"
#include "core/image/symbolizer_private.h"
#include "tests/support/memory_file.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char plain[256];

	for (int is_jit = 0; is_jit < 2; is_jit++) {
		struct lookup lookup = { 0 };
		int fd = memory_file(data, size);

		for (u64 address = 0x1000; address < 0x1400; address += 0x48)
			lookup_add(&lookup, address, 0);
		lookup_add(&lookup, UINT64_MAX, 0);
		lookup_sort(&lookup);
		if (is_jit)
			names_from_late_map(&lookup, fd);
		else
			names_from_kallsyms(&lookup, fd, false);
		vec_each(&lookup.queries, query) {
			if (query->end &&
			    (query->address < query->start || query->address >= query->end))
				abort();
			demangle(lookup_name(&lookup, query), true, plain, sizeof(plain));
		}
		lookup_free(&lookup);
	}
	return 0;
}
