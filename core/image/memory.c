#include "core/image/memory.h"

#include "core/image/image_private.h"
#include "core/sys/memory.h"

size_t image_read_memory(const struct image *image, i32 pid, u64 address, void *to, size_t bytes)
{
	long count = image->set->foreign ? 0 : sys_read_process(pid, address, to, bytes);

	return count < 0 ? 0 : (size_t)count;
}
