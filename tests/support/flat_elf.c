#include "tests/support/flat_elf.h"

#include "core/sys/memory.h"

struct elf_file *flat_elf(u32 machine, const void *bytes, size_t count)
{
	struct elf_file *elf = sys_alloc(sizeof(*elf));

	elf->fd = -1;
	elf->memory = memcpy(sys_alloc(count + 1), bytes, count);
	elf->bytes = count;
	elf->machine = (u16)machine;
	elf->is_64 = machine == EM_X86_64 || machine == EM_AARCH64 || machine == EM_RISCV;
	flat_elf_add_segment(elf, PT_LOAD, 0, count);
	return elf;
}

void flat_elf_add_segment(struct elf_file *elf, u32 type, u64 offset, u64 bytes)
{
	*vec_push(&elf->segments) =
		(struct elf_segment){ type, PF_R | PF_X, offset, FLAT_ADDRESS + offset, bytes };
}

void flat_elf_add_section(struct elf_file *elf, const char *name, u64 offset, u64 bytes)
{
	*vec_push(&elf->sections) = (struct elf_section){ .name = elf->section_names.len,
							  .type = SHT_PROGBITS,
							  .offset = offset,
							  .address = FLAT_ADDRESS + offset,
							  .bytes = bytes };
	buffer_append(&elf->section_names, name, strlen(name) + 1);
}
