#pragma once

#include "core/sys/types.h"

void *sys_alloc(size_t bytes); /* zeroed; NULL when memory has run out */
void *sys_realloc(void *block, size_t bytes);
void sys_free(void *block);
int sys_mmap(void **map, size_t bytes, int prot, int flags, int fd, u64 offset);
void sys_munmap(void *map, size_t bytes);
size_t sys_page_size(void);
u64 sys_memory_bytes(void);                                          /* of the device */
long sys_read_process(int pid, u64 address, void *to, size_t bytes); /* returns the bytes read */
