#include "core/sys/memory.h"
#include "core/task/proc.h"

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t count)
{
	char *text = memcpy(sys_alloc(count + 1), bytes, count);
	struct mapping_record mapping;
	struct proc_stat stat;

	if (proc_parse_stat(text, &stat) && strlen(stat.name) >= sizeof(stat.name))
		__builtin_trap();
	if (proc_parse_mapping(text, &mapping) &&
	    (mapping.start + mapping.length <= mapping.start || strlen(mapping.path) >= count))
		__builtin_trap();
	sys_free(text);
	return 0;
}
