/* Rules from tables and from instructions that compilers seldom write. */

#include "core/base/text.h"
#include "core/unwind/cfi.h"
#include "core/unwind/exidx.h"
#include "core/unwind/site.h"
#include "tests/support/check.h"
#include "tests/support/flat_elf.h"

#define BYTES(...) (const u8[]){ __VA_ARGS__ }, sizeof((const u8[]){ __VA_ARGS__ })
#define HALF(half) (half) & 0xff, (half) >> 8 & 0xff
#define WORD(word) HALF(word), HALF((u32)(word) >> 16)

/* The caller's stack pointer, PC and frame pointer, as in "sp+16 [cfa-8] fp". */
static const char *describe(enum rule_kind kind, const struct rule *rule)
{
	static const char *const bases[] = { "sp", "pc", "fp", "aux", "link", "cfa", "0", "?" };
	static char text[80];

	if (kind == RULE_NONE || kind == RULE_OUTERMOST)
		return kind == RULE_NONE ? "none" : "outermost";
	text[0] = '\0';
	for (u32 slot = 0; slot <= SLOT_FP; slot++) {
		struct value value = rule->caller[slot];

		TEXT_APPEND(text, " %s%s", value.loaded ? "[" : "", bases[value.base]);
		if (value.offset)
			TEXT_APPEND(text, "%s%d", value.offset > 0 ? "+" : "", (int)value.offset);
		TEXT_APPEND(text, "%s", value.loaded ? "]" : "");
		if (slot == SLOT_SP && rule->sp_extra)
			TEXT_APPEND(text, "+%u", rule->sp_extra);
	}
	return text + 1;
}

static const char *from_x86_cfi(u64 address, const u8 *program, size_t bytes)
{
	static const u8 initial[] = { 0x0c, 7, 8, 0x90, 1 };
	struct cfi_entry entry = { .start = 0x1000,
				   .end = 0x2000,
				   .initial = cursor_over(initial, sizeof(initial), false),
				   .program = cursor_over(program, bytes, false),
				   .code_factor = 1,
				   .data_factor = -8,
				   .return_column = 16 };
	struct rule rule;

	return describe(cfi_rule(isa_named("x86_64"), &entry, address, &rule), &rule);
}

TEST(cfi_rows_start_at_their_addresses)
{
#define PROLOGUE BYTES(0x41, 0x0e, 16, 0x86, 2, 0x43, 0x0d, 6, 0x50, 0x0a, 0x0c, 7, 8, 0x41, 0x0b)
	CHECK_STR(from_x86_cfi(0x1000, PROLOGUE), "sp+8 [cfa-8] fp");
	CHECK_STR(from_x86_cfi(0x1003, PROLOGUE), "sp+16 [cfa-8] [cfa-16]");
	CHECK_STR(from_x86_cfi(0x1004, PROLOGUE), "fp+16 [cfa-8] [cfa-16]");
	CHECK_STR(from_x86_cfi(0x1014, PROLOGUE), "sp+8 [cfa-8] [cfa-16]");
	CHECK_STR(from_x86_cfi(0x1015, PROLOGUE), "fp+16 [cfa-8] [cfa-16]");
}

TEST(cfi_of_a_plt_depends_on_the_place_in_the_entry)
{
#define PLT BYTES(0x0f, 11, 0x77, 8, 0x80, 0, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22)
	CHECK_STR(from_x86_cfi(0x102a, PLT), "sp+8 [cfa-8] fp");
	CHECK_STR(from_x86_cfi(0x102b, PLT), "sp+16 [cfa-8] fp");
}

TEST(cfi_of_a_realigned_stack_loads_the_cfa)
{
	CHECK_STR(from_x86_cfi(0x1000, BYTES(0x10, 6, 2, 0x76, 0, 0x0f, 3, 0x76, 0x78, 0x06)),
		  "[fp-8] [cfa-8] [fp]");
	/* As in OpenSSL. */
	CHECK_STR(from_x86_cfi(0x1000, BYTES(0x0f, 5, 0x77, 0x18, 0x06, 0x23, 8)),
		  "[sp+24]+8 [cfa-8] fp");
}

TEST(cfi_can_name_one_register_that_walks_do_not_follow)
{
	CHECK_STR(from_x86_cfi(0x1000, BYTES(0x0c, 10, 0)), "link [cfa-8] fp");
	CHECK_STR(from_x86_cfi(0x1000, BYTES(0x0e, 0, 0x09, 16, 5)), "sp link fp"); /* vfork */
	CHECK_STR(from_x86_cfi(0x1000, BYTES(0x0c, 10, 0, 0x09, 16, 5)), "none");
}

TEST(cfi_that_is_not_understood_gives_no_rule)
{
	CHECK_STR(from_x86_cfi(0x1000, BYTES(0x07, 16)), "outermost");
	CHECK_STR(from_x86_cfi(0x1000, BYTES(0x0d, 17)), "none");
	CHECK_STR(from_x86_cfi(0x1000, BYTES(0x0b)), "none");
	CHECK_STR(from_x86_cfi(0x1000, BYTES(0x0e)), "none");
	CHECK_STR(from_x86_cfi(0x1000, BYTES(0x3f, 0)), "none");
	CHECK_STR(from_x86_cfi(0x1000, BYTES(0x0f, 4, 0x77, 0, 0x31, 0x1e)), "none");
}

static const char *from_exidx(const u8 *table, size_t bytes)
{
	struct elf_file *elf = flat_elf(EM_ARM, table, bytes);
	enum rule_kind kind = RULE_NONE;
	struct exidx_entry entry;
	struct rule rule;

	flat_elf_add_segment(elf, PT_ARM_EXIDX, 0, 8);
	if (elf_find_exidx(elf, FLAT_ADDRESS + 4, &entry))
		kind = exidx_rule(isa_named("armv7l"), &entry, &rule);
	elf_close(elf);
	return describe(kind, &rule);
}

TEST(exidx_in_each_of_its_forms)
{
	CHECK_STR(from_exidx(BYTES(WORD(0), WORD(1))), "none");
	CHECK_STR(from_exidx(BYTES(WORD(0), WORD(0x80b0b0b0))), "sp link fp");
	CHECK_STR(from_exidx(BYTES(WORD(0), WORD(0x8002afb0))), "sp+48 [sp+44] [sp+40]");
	CHECK_STR(from_exidx(BYTES(WORD(0), WORD(0x808000b0))), "none");
	CHECK_STR(from_exidx(BYTES(WORD(0), WORD(4), WORD(0x81019b40), WORD(0x8480b0b0))),
		  "fp+4 [fp] [fp-4]");
	CHECK_STR(from_exidx(
			  BYTES(WORD(0), WORD(4), WORD(0x100), WORD(0x01b201c9), WORD(0x81a8b0b0))),
		  "sp+544 [sp+540] fp");
}

static struct site site;
static u32 file_key; /* or 0, to keep nothing from one address to the next */

static const char *from_code(u32 machine, u32 offset, bool is_caller, const u8 *code, size_t bytes)
{
	static struct site_finder finder = { .use_tables = true };
	struct elf_file *elf = flat_elf(machine, code, bytes);

	finder.file = file_key;
	site_find(&finder, isa_of_elf(machine), elf, offset, is_caller, &site);
	elf_close(elf);
	return site.flags & SITE_NO_CALL ? "no call" : describe(site.kind, &site.rule);
}

/* push {r4, lr}; sub sp, #8; bl; add sp, #8; pop {r4, pc} */
#define ARM_FUNCTION                                                                               \
	WORD(0xe92d4010), WORD(0xe24dd008), WORD(0xeb000100), WORD(0xe28dd008), WORD(0xe8bd8010)

TEST(only_what_follows_a_call_is_a_caller)
{
	CHECK_STR(from_code(EM_ARM, 12, true, BYTES(ARM_FUNCTION)), "sp+16 [sp+12] fp");
	CHECK_STR(from_code(EM_ARM, 8, true, BYTES(ARM_FUNCTION)), "no call");
	CHECK_STR(from_code(EM_ARM, 13, true, BYTES(ARM_FUNCTION)), "no call");
	CHECK_STR(from_code(EM_ARM, 400, true, BYTES(ARM_FUNCTION)), "no call");
}

TEST(each_instruction_of_a_prologue_and_an_epilogue_has_its_rule)
{
	CHECK_STR(from_code(EM_ARM, 0, false, BYTES(ARM_FUNCTION)), "sp link fp");
	CHECK_STR(from_code(EM_ARM, 4, false, BYTES(ARM_FUNCTION)), "sp+8 [sp+4] fp");
	CHECK_STR(from_code(EM_ARM, 16, false, BYTES(ARM_FUNCTION)), "sp+8 [sp+4] fp");
}

TEST(a_call_that_never_returns_does_not_borrow_the_next_function)
{
	/* push {r4, r5, r6, lr}; bl */
	CHECK_STR(
		from_code(EM_ARM, 8, true, BYTES(WORD(0xe92d4070), WORD(0xeb000100), ARM_FUNCTION)),
		"sp+16 [cfa-4] fp");
	/* call; push %rbx; pop %rbx; ret */
	CHECK_STR(from_code(EM_X86_64, 5, true, BYTES(0xe8, WORD(0), 0x53, 0x5b, 0xc3)), "none");
}

/* nop; push {r4, r5, r6, lr}; bl; beq to the next bl; pop {r4, r5, r6, pc}; bl; pop {r4, pc} */
#define STRAYING_FUNCTION                                                                          \
	WORD(0xe1a00000), WORD(0xe92d4070), WORD(0xeb000100), WORD(0x0a000000), WORD(0xe8bd8070),  \
		WORD(0xeb000100), WORD(0xe8bd8010)

TEST(a_frame_that_is_known_vouches_for_no_other_size)
{
	file_key = 1;
	CHECK_STR(from_code(EM_ARM, 12, true, BYTES(STRAYING_FUNCTION)), "sp+16 [sp+12] fp");
	CHECK_STR(from_code(EM_ARM, 24, true, BYTES(STRAYING_FUNCTION)), "sp+16 [cfa-4] fp");
	file_key = 0;
}

TEST(a_conditional_epilogue_is_taken_whole)
{
	/* cmp; popne {r4, lr}; bne to the bx; b to itself; bx lr */
	CHECK_STR(from_code(EM_ARM, 0, false,
			    BYTES(WORD(0xe3500000), WORD(0x18bd4010), WORD(0x1a000000),
				  WORD(0xeafffffe), WORD(0xe12fff1e))),
		  "sp+8 [sp+4] fp");
}

TEST(plt_entries_have_no_frame)
{
	CHECK_STR(from_code(EM_ARM, 0, false,
			    BYTES(WORD(0xe28fc600), WORD(0xe28cca10), WORD(0xe5bcf004))),
		  "sp link fp");
	CHECK_STR(from_code(EM_AARCH64, 0, false,
			    BYTES(WORD(0x90000090), WORD(0xf9400211), WORD(0x91000210),
				  WORD(0xd61f0220))),
		  "sp link fp");
	CHECK_STR(from_code(EM_RISCV, 0, false,
			    BYTES(WORD(0x00002e17), WORD(0x000e3e03), WORD(0x000e0367))),
		  "sp link fp");
	CHECK_STR(from_code(EM_MIPS, 0, false,
			    BYTES(WORD(0x3c0f0041), WORD(0x8df90008), WORD(0x03200008),
				  WORD(0x25f80008))),
		  "sp link fp");
	CHECK_STR(from_code(EM_X86_64, 0, false, BYTES(0xff, 0x25, WORD(0))), "sp+8 [sp] fp");
}

TEST(a_mips_return_runs_its_delay_slot)
{
	/* lw ra, 28(sp); jr ra; addiu sp, sp, 32 */
	CHECK_STR(from_code(EM_MIPS, 0, false,
			    BYTES(WORD(0x8fbf001c), WORD(0x03e00008), WORD(0x27bd0020))),
		  "sp+32 [sp+28] fp");
}

TEST(a_thread_starts_where_a_call_is_followed_by_its_exit)
{
	CHECK_STR(from_code(EM_AARCH64, 4, true,
			    BYTES(WORD(0xd63f0020), WORD(0xd2800ba8), WORD(0xd4000001))),
		  "outermost");
}

/* push {..., lr}; sub sp, #N; blx r3; add sp, #N; pop {..., pc} */
TEST(random_thumb_frames_are_measured_exactly)
{
	for (int round = 0; round < 500; round++) {
		u32 list = test_random() & 0x7f, words = test_random() % 128;
		u32 frame = 4 * (words + (u32)__builtin_popcount(list) + 1);
		u8 code[] = { HALF(0xb500 | list), HALF(0xb080 | words), HALF(0x4798),
			      HALF(0xb000 | words), HALF(0xbd00 | list) };
		char want[40];

		TEXT_FORMAT(want, "sp+%u [sp+%u] fp", frame, frame - 4);
		CHECK_STR(from_code(EM_ARM, 7, true, code, sizeof(code)),
			  frame == 4 ? "sp+4 [sp] fp" : want);
	}
}
