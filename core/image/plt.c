//kconfig: config FEATURE_PLT
//kconfig:	bool "Name PLT entries, as memcpy@plt"
//kconfig:	default SET_DEFAULT

/*
 * Linkers order and size PLT entries in many ways. What they share is a jump through a GOT slot,
 * so this decodes the jump and asks the relocations whose slot that is.
 */
#include "core/base/cursor.h"
#include "core/base/text.h"
#include "core/image/names.h"
#include "core/image/symbols.h"

#define MAX_RELOCATION_BYTES (256U << 20)

struct stub {
	u64 start, slot;
	u32 size;
};

static i64 sign_extend(u64 value, unsigned bits)
{
	return (i64)(value << (64 - bits)) >> (64 - bits);
}

/* [endbr] [bnd] jmp *slot(%rip), or on i386 *slot or *slot(%ebx) */
static bool decode_x86(const struct elf_file *elf, struct cursor in, struct stub *stub)
{
	const struct elf_section *got = elf_section_named(elf, ".got.plt");
	const u8 *first = in.at;
	u64 opcode, operand;

	if (!got)
		got = elf_section_named(elf, ".got");
	if (cursor_left(&in) >= 4 && !memcmp(in.at, "\xf3\x0f\x1e", 3))
		cursor_take(&in, 4);
	if (cursor_left(&in) && *in.at == 0xf2)
		cursor_take(&in, 1);
	opcode = cursor_uint(&in, 2);
	operand = (u64)sign_extend(cursor_u32(&in), 32);
	/* An entry that is never bound lazily has only a two-byte nop after the jump. */
	if (in.at - first < 8 && cursor_left(&in) && (*in.at == 0x66 || *in.at == 0x90))
		stub->size = 8;
	if (opcode == 0x25ff)
		stub->slot =
			operand + (elf->machine == EM_386 ? 0 : stub->start + (u64)(in.at - first));
	else if (opcode == 0xa3ff && got)
		stub->slot = operand + got->address;
	return stub->slot;
}

static u32 arm_immediate(u32 instruction)
{
	u32 value = instruction & 0xff, rotation = (instruction >> 7) & 30;

	return value >> rotation | value << (-rotation & 31);
}

/* add ip, pc, #a; add ip, ip, #b (once or twice); ldr pc, [ip, #c]! */
static bool decode_arm(struct cursor in, struct stub *stub)
{
	u32 instruction = cursor_u32(&in), slot = (u32)stub->start + 8;

	if (instruction >> 12 != 0xe28fc)
		return false;
	stub->size = 4;
	do {
		slot += arm_immediate(instruction);
		stub->size += 4;
		instruction = cursor_u32(&in);
	} while (instruction >> 12 == 0xe28cc);
	stub->slot = slot + (instruction & 0xfff);
	return instruction >> 12 == 0xe5bcf;
}

static bool decode(const struct elf_file *elf, struct stub *stub)
{
	u8 code[16];
	struct cursor in = cursor_over(code, elf_read_address(elf, stub->start, code, sizeof(code)),
				       elf->big_endian && elf->machine == EM_MIPS);
	u32 first, second;

	stub->size = sizeof(code);
	if (elf->machine == EM_X86_64 || elf->machine == EM_386)
		return !(stub->start & 7) && decode_x86(elf, in, stub);
	if (elf->machine == EM_ARM)
		return decode_arm(in, stub);
	first = cursor_u32(&in);
	second = cursor_u32(&in);
	if (elf->machine == EM_AARCH64 && (first & 0x9f00001f) == 0x90000010) /* adrp x16; ldr */
		stub->slot = (stub->start & ~0xfffULL) + ((second >> 10 & 0xfff) << 3) +
			     (u64)sign_extend(
				     (u64)((first >> 3 & 0x1ffffc) | (first >> 29 & 3)) << 12, 33);
	if (elf->machine == EM_RISCV && (first & 0xfff) == 0xe17) /* auipc t3; ld t3 */
		stub->slot = stub->start + (u64)(sign_extend(first & ~0xfffU, 32) +
						 sign_extend(second >> 20, 12));
	if (elf->machine == EM_MIPS && first >> 16 == 0x3c0f) /* lui t7; lw t9 */
		stub->slot = (u32)((first << 16) + (u32)sign_extend(second, 16));
	return stub->slot;
}

static bool find_stub(const struct elf_file *elf, u64 address, struct stub *stub)
{
	for (u32 back = 0; back < 16; back += 4) {
		*stub = (struct stub){ .start = (address & ~3ULL) - back };
		if (decode(elf, stub))
			return address - stub->start < stub->size;
	}
	return false;
}

static void offer_relocations(struct lookup *slots, const struct elf_section *section,
			      struct symbol_table *table)
{
	const struct elf_file *elf = table->elf;
	unsigned word = elf->is_64 ? 8 : 4;
	u64 bytes = MIN(section->bytes, MAX_RELOCATION_BYTES);
	u8 chunk[48 * 64]; /* whole entries of each of the four sizes */

	for (u64 done = 0; done < bytes; done += sizeof(chunk)) {
		size_t got = elf_read(elf, section->offset + done, chunk,
				      (size_t)MIN(sizeof(chunk), bytes - done));
		struct cursor in = cursor_over(chunk, got, elf->big_endian);
		struct elf_symbol symbol;

		if (!got)
			return;
		while (!in.failed) {
			u64 slot = cursor_uint(&in, word);
			u32 index = (u32)(cursor_uint(&in, word) >> (elf->is_64 ? 32 : 8));

			cursor_take(&in, section->type == SHT_RELA ? word : 0);
			if (in.failed || !lookup_offer(slots, slot, 1))
				continue;
			/* A slot with no symbol is filled by a resolver, as for glibc's strlen. */
			lookup_accept(slots, slot, slot + 1, true, RANK_GLOBAL,
				      index && symbols_get(table, index, &symbol)
					      ? symbol_name(table, &symbol)
					      : "[ifunc]");
		}
	}
}

static void add_slots(struct lookup *slots, const struct lookup *lookup, const struct elf_file *elf)
{
	static const char names[][9] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	struct stub stub;

	for (size_t i = 0; i < ARRAY_LEN(names); i++) {
		const struct elf_section *section = elf_section_named(elf, names[i]);

		for (u32 at = 0; section && at < lookup->queries.len; at++) {
			u64 address = lookup->queries.at[at].address;

			if (address - section->address < section->bytes &&
			    find_stub(elf, address, &stub))
				lookup_add(slots, stub.slot, at);
		}
	}
	lookup_sort(slots);
}

void names_from_plt(struct lookup *lookup, const struct elf_file *elf)
{
	struct lookup slots = { 0 };
	struct symbol_table table;
	char name[MAX_NAME_BYTES];
	struct stub stub;

	add_slots(&slots, lookup, elf);
	if (slots.queries.len) {
		symbols_open(&table, elf, SHT_DYNSYM);
		vec_each(&elf->sections, section)
			if (section->type == SHT_RELA || section->type == SHT_REL)
				offer_relocations(&slots, section, &table);
	}
	vec_each(&slots.queries, slot)
		if (slot->end && find_stub(elf, lookup->queries.at[slot->id].address, &stub)) {
			TEXT_FORMAT(name, "%s@plt", lookup_name(&slots, slot));
			lookup_symbol(lookup, stub.start, stub.size, RANK_GLOBAL, name);
		}
	lookup->out_of_memory |= slots.out_of_memory;
	lookup_free(&slots);
}
