#include "core/sys/memory.h"

#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <sys/uio.h>

void *sys_alloc(size_t bytes)
{
	return calloc(1, bytes ? bytes : 1);
}

void *sys_realloc(void *block, size_t bytes)
{
	return realloc(block, bytes ? bytes : 1);
}

void sys_free(void *block)
{
	free(block);
}

int sys_mmap(void **map, size_t bytes, int prot, int flags, int fd, u64 offset)
{
	void *at = mmap(NULL, bytes, prot, flags, fd, (off_t)offset);

	if (at == MAP_FAILED)
		return -errno;
	*map = at;
	return 0;
}

void sys_munmap(void *map, size_t bytes)
{
	munmap(map, bytes);
}

size_t sys_page_size(void)
{
	return getauxval(AT_PAGESZ);
}

u64 sys_memory_bytes(void)
{
	struct sysinfo info;

	return sysinfo(&info) ? 0 : (u64)info.totalram * info.mem_unit;
}

long sys_read_process(int pid, u64 address, void *to, size_t bytes)
{
	struct iovec ours = { to, bytes }, theirs = { (void *)(uintptr_t)address, bytes };

	if (address != (uintptr_t)address)
		return -EFAULT;
	return sys_result(process_vm_readv(pid, &ours, 1, &theirs, 1, 0));
}
