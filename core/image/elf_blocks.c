//kconfig: config FEATURE_READ_CACHE
//kconfig:	bool "Cache the small reads of searches in a binary's tables"
//kconfig:	default SET_DEFAULT
#include "core/image/elf.h"
#include "core/sys/file.h"
#include "core/sys/memory.h"

#define BLOCK_BYTES 512

struct elf_blocks {
	struct elf_block {
		u64 end; /* the offset after its bytes, or 0 */
		u8 bytes[BLOCK_BYTES];
	} at[61];
};

/* Without memory for the blocks, reads just go to the file. */
void elf_cache_reads(struct elf_file *elf)
{
	elf->blocks = sys_alloc(sizeof(*elf->blocks));
}

void elf_forget_reads(struct elf_file *elf)
{
	sys_free(elf->blocks);
	elf->blocks = NULL;
}

bool elf_read_cached(const struct elf_file *elf, u64 offset, void *to, size_t bytes)
{
	const size_t within = offset % BLOCK_BYTES;
	struct elf_block *block =
		&elf->blocks->at[(u32)(offset / BLOCK_BYTES) % ARRAY_LEN(elf->blocks->at)];
	u64 start = offset - within;

	if (within + bytes > BLOCK_BYTES)
		return false;
	if (block->end != start + BLOCK_BYTES) {
		long got = sys_pread(elf->fd, block->bytes, BLOCK_BYTES, elf->base + start);

		block->end = got == BLOCK_BYTES ? start + BLOCK_BYTES : 0;
	}
	if (block->end)
		memcpy(to, block->bytes + within, bytes);
	return block->end;
}
