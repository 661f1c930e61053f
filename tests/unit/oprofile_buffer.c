/* The decoder of the OProfile driver's buffer. */

#include "core/source/oprofile/buffer.h"

#include "core/base/text.h"
#include "tests/support/check.h"

#define ESCAPE (~0ULL)
#define CPU(cpu) ESCAPE, 2, cpu
#define TASK(pid, tid, program) ESCAPE, 1, tid, program, ESCAPE, 7, pid
#define COOKIE(cookie) ESCAPE, 3, cookie
#define KERNEL ESCAPE, 4
#define USER ESCAPE, 5
#define TRACE ESCAPE, 8

static char seen[4096];

static void describe(void *user, const struct oprofile_sample *sample)
{
	(void)user;
	TEXT_APPEND(seen, "[cpu%u %d/%d@%llx %c%u", sample->cpu, sample->pid, sample->tid,
		    sample->program, sample->in_kernel ? 'k' : 'u', sample->counter);
	for (u32 i = 0; i < sample->depth; i++)
		TEXT_APPEND(seen, " %llx+%llx", sample->frames[i].cookie, sample->frames[i].offset);
	TEXT_APPEND(seen, "]");
}

static u32 decode(const u64 *words, size_t count, unsigned word_bytes, bool big_endian)
{
	u8 bytes[4096];

	for (size_t i = 0; i < count * word_bytes; i++)
		bytes[i] =
			(u8)(words[i / word_bytes] >>
			     8 * (big_endian ? word_bytes - 1 - i % word_bytes : i % word_bytes));
	*seen = 0;
	return oprofile_decode(cursor_over(bytes, count * word_bytes, big_endian), word_bytes,
			       describe, NULL);
}

static void check_all_forms(const u64 *words, size_t count, const char *samples, u32 missed)
{
	for (unsigned form = 0; form < 4; form++) {
		CHECK_EQ(decode(words, count, form & 1 ? 8 : 4, form & 2), missed);
		CHECK_STR(seen, samples);
	}
}

#define CHECK_DECODES(samples, missed, ...)                                                        \
	do {                                                                                       \
		static const u64 words[] = { __VA_ARGS__ };                                        \
		check_all_forms(words, ARRAY_LEN(words), samples, missed);                         \
	} while (0)

TEST(samples_carry_the_task_mode_and_cookie_before_them)
{
	CHECK_DECODES(
		"[cpu1 7/8@a u0 b+10][cpu1 7/8@a k2 0+c0][cpu1 7/8@a u1 b+14][cpu0 9/9@0 u0 0+99]",
		0, CPU(1), USER, TASK(7, 8, 0xa), COOKIE(0xb), 0x10, 0, KERNEL, 0xc0, 2, ESCAPE, 6,
		USER, 0x14, 1, CPU(0), USER, TASK(9, 9, 0), 0x99, 0);
}

TEST(a_trace_is_one_sample_across_its_files)
{
	CHECK_DECODES("[cpu0 7/7@a u3 b+10 a+20 a+30][cpu0 5/5@c k0 0+c0 0+c4]", 0, CPU(0), TRACE,
		      USER, TASK(7, 7, 0xa), COOKIE(0xb), 0x10, 3, COOKIE(0xa), 0x20, 0, 0x30, 0,
		      TRACE, KERNEL, TASK(5, 5, 0xc), 0xc0, 0, 0xc4, 0);
}

TEST(what_cannot_be_placed_is_counted)
{
	CHECK_DECODES("[cpu0 7/7@a k0 0+c0]", 1, CPU(0), TRACE, USER, TASK(7, 7, 0xa), TRACE,
		      KERNEL, 0xc0, 0);
	CHECK_DECODES("", 1, CPU(0), KERNEL, 0xc0, 0);
	CHECK_DECODES("", 2, CPU(0), KERNEL, TASK(7, 7, 0), ESCAPE, 13, 1, 2, 3, 4);
}

TEST(a_buffer_that_overflowed_gives_no_false_sample)
{
	static const u64 words[] = { CPU(0), USER, TASK(7, 7, 0xa), COOKIE(0xb),
				     0x10,   1,    TASK(8, 8, 0xc), COOKIE(0xd),
				     0x20,   1 };
	char whole[sizeof(seen)];

	decode(words, ARRAY_LEN(words), 4, false);
	TEXT_COPY(whole, seen);
	for (size_t count = 0; count < ARRAY_LEN(words); count++) {
		decode(words, count, 4, false);
		CHECK(text_after(whole, seen) && strcmp(whole, seen) != 0);
	}
}
