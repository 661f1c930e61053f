#include "arch/isa/isa.h"

#include "core/base/text.h"

const struct isa *isa_named(const char *machine)
{
	registry_each(isas, each)
		if (text_after(machine, (*each)->machine))
			return *each;
	return NULL;
}

const struct isa *isa_of_elf(u32 elf_machine)
{
	registry_each(isas, each)
		if ((*each)->elf_machine == elf_machine)
			return *each;
	return NULL;
}

u32 isa_slot(const struct isa *isa, u32 dwarf_register)
{
	u32 slot = dwarf_register == NO_REGISTER ? SLOTS : 0;

	while (slot < SLOTS && isa->dwarf_register[slot] != dwarf_register)
		slot++;
	return slot;
}
