#include <stdlib.h>

#include "core/image/files.h"
#include "core/sys/file.h"
#include "tests/support/memory_file.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	int fd = memory_file(data, size);
	struct apk_member member, again;

	if (apk_find(fd, size, NULL, size / 3, &member) &&
	    (member.offset + member.bytes > size || !apk_find(fd, size, member.name, 0, &again)))
		abort();
	sys_close(fd);
	return 0;
}
