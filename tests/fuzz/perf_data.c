#include <sys/mman.h>

#include "core/base/file.h"
#include "core/source/import/perf_data.h"
#include "core/sys/file.h"

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t count)
{
	struct segment segment = { 0 };
	int fd = memfd_create("perf.data", 0);
	struct err err = { 0 };

	file_write_all(fd, bytes, count);
	sys_seek(fd, 0);
	if (perf_data_import(&segment, fd, "input", NULL, &err) && !err.text[0])
		__builtin_trap();
	segment_free(&segment);
	sys_close(fd);
	return 0;
}
