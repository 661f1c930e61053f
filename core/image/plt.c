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
#define USUAL_STUB_BYTES 16
#define MAX_STUB_BYTES 24

struct stub {
	u64 start, slot;
	u32 size;
};

static i64 sign_extend(u64 value, unsigned bits)
{
	return (i64)(value << (64 - bits)) >> (64 - bits);
}

static bool skip_code(struct cursor *in, const char *code, size_t bytes)
{
	return cursor_left(in) >= strlen(code) && !memcmp(in->at, code, strlen(code)) &&
	       cursor_take(in, bytes);
}

/* What %ebx holds in i386 code. Only mold pads its entries with int3, and it alone means .got. */
static u64 i386_got(const struct elf_file *elf, u8 padding)
{
	const struct elf_section *got = padding == 0xcc ? NULL : elf_section_named(elf, ".got.plt");

	if (!got)
		got = elf_section_named(elf, ".got");
	return got ? got->address : 0;
}

/*
 * [endbr] [mov $index, %r11d or %ecx] [bnd] jmp *slot(%rip), or on i386 *slot or *slot(%ebx).
 * A retpoline starts with mov slot(%rip), %r11.
 */
static bool decode_x86(const struct elf_file *elf, struct cursor in, struct stub *stub)
{
	const u8 *first = in.at;
	bool is_in_got;
	u64 operand, length;
	u8 padding;

	skip_code(&in, "\xf3\x0f\x1e", 4);
	if (!skip_code(&in, "\x41\xbb", 6))
		skip_code(&in, "\xb9", 5);
	skip_code(&in, "\xf2", 1);
	is_in_got = skip_code(&in, "\xff\xa3", 2);
	if (!is_in_got && !skip_code(&in, "\xff\x25", 2) && !skip_code(&in, "\x4c\x8b\x1d", 3))
		return false;
	operand = (u64)sign_extend(cursor_u32(&in), 32);
	length = (u64)(in.at - first);
	padding = (u8)cursor_uint(&in, 1);
	/* An entry that is never bound lazily has only two bytes of padding after the jump. */
	if (length < 8 && (padding == 0x66 || padding == 0x90 || padding == 0xcc))
		stub->size = 8;
	if (is_in_got)
		stub->slot = (u32)(operand + i386_got(elf, padding));
	else
		stub->slot = elf->machine == EM_386 ? (u32)operand : operand + stub->start + length;
	return true;
}

static u32 arm_immediate(u32 instruction)
{
	u32 value = instruction & 0xff, rotation = (instruction >> 7) & 30;

	return value >> rotation | value << (-rotation & 31);
}

/*
 * add ip, pc, #a; add ip, ip, #b (once or twice); ldr pc, [ip, #c]!
 * or, from mold and for a far slot from lld: ldr ip, 1f; add ip, ip, pc; ldr pc, [ip]; 1: .word a
 */
static bool decode_arm(struct cursor in, struct stub *stub)
{
	u32 instruction = cursor_u32(&in), slot = (u32)stub->start + 8;

	if (instruction == 0xe59fc004 && cursor_u32(&in) == 0xe08cc00f &&
	    cursor_u32(&in) == 0xe59cf000) {
		stub->slot = (u32)(slot + 4 + cursor_u32(&in));
		return true;
	}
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

/* [bti c] adrp x16, page; ldr x17, [x16, #offset]; add; [autia1716] br x17 */
static bool decode_aarch64(struct cursor in, struct stub *stub)
{
	u64 page = stub->start;
	u32 adrp, load;

	if (skip_code(&in, "\x5f\x24\x03\xd5", 4)) {
		page += 4;
		stub->size += 4;
	}
	adrp = cursor_u32(&in);
	load = cursor_u32(&in);
	cursor_take(&in, 4);
	if (skip_code(&in, "\x9f\x21\x03\xd5", 4))
		stub->size += 4;
	stub->slot = (page & ~0xfffULL) + ((load >> 10 & 0xfff) << 3) +
		     (u64)sign_extend((u64)((adrp >> 3 & 0x1ffffc) | (adrp >> 29 & 3)) << 12, 33);
	return (adrp & 0x9f00001f) == 0x90000010;
}

static bool decode(const struct elf_file *elf, struct stub *stub)
{
	u8 code[MAX_STUB_BYTES];
	struct cursor in = cursor_over(code, elf_read_address(elf, stub->start, code, sizeof(code)),
				       elf->big_endian && elf->machine == EM_MIPS);
	u32 first, second;

	stub->size = USUAL_STUB_BYTES;
	if (elf->machine == EM_X86_64 || elf->machine == EM_386)
		return !(stub->start & 7) && decode_x86(elf, in, stub);
	if (elf->machine == EM_ARM)
		return decode_arm(in, stub);
	if (elf->machine == EM_AARCH64)
		return decode_aarch64(in, stub);
	first = cursor_u32(&in);
	second = cursor_u32(&in);
	if (elf->machine == EM_RISCV && (first & 0xfff) == 0xe17) /* auipc t3; ld t3 */
		stub->slot = stub->start + (u64)(sign_extend(first & ~0xfffU, 32) +
						 sign_extend(second >> 20, 12));
	if (elf->machine == EM_MIPS && first >> 16 == 0x3c0f) /* lui t7; lw t9 */
		stub->slot = (u32)((first << 16) + (u32)sign_extend(second, 16));
	return stub->slot;
}

static bool find_stub(const struct elf_file *elf, u64 address, struct stub *stub)
{
	for (u32 back = 0; back < MAX_STUB_BYTES; back += 4) {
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
