/* GDB's list of JIT files. The input is the memory of a process, with the descriptor at address 8. */
#include "core/image/generated/debug_list.h"

#include "core/sys/file.h"
#include "tests/support/memory_file.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	int memory = memory_file(data, size);

	for (u8 kind = 0; kind < 3; kind++) {
		struct debug_list list = { 8, kind ? 4 : 8, kind == 2 };

		debug_list_update(&list, memory);
		debug_list_free(&list);
	}
	sys_close(memory);
	return 0;
}
