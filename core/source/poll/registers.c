//build: SOURCE_POLL

#include "core/source/poll/registers.h"

#include <elf.h>
#include <sys/uio.h>

#include "core/sys/ptrace.h"

#define GETREGS 12 /* where there is such a request */

/* What ptrace gives, which its size tells, whatever opbox itself was built for. */
struct layout {
	u16 bytes;
	u8 word_bytes;
	bool is_32_bit;
	u8 pc, sp;  /* in perf_event's numbering */
	u8 pc_word; /* without a table: the others are in order, from `first_word` */
	u8 first_word, count;
	const u8 *words; /* for each of perf_event's numbers */
};

static const u8 x86_64_words[] = { 10, 5,  11, 12, 13, 14, 4, 19, 16, 18, 17, 20,
				   23, 24, 25, 26, 9,  8,  7, 6,  3,  2,  1,  0 };
static const u8 i386_words[] = { 6, 0, 1, 2, 3, 4, 5, 15, 12, 14, 13, 16 };

static const struct layout layouts[] = {
	{ 216, 8, false, 8, 7, 16, 0, sizeof(x86_64_words), x86_64_words },
	{ 68, 4, true, 8, 7, 12, 0, sizeof(i386_words), i386_words },
	{ 72, 4, true, 15, 13, 15, 0, 16, NULL },   /* ARM */
	{ 272, 8, false, 32, 31, 32, 0, 33, NULL }, /* AArch64 */
	{ 256, 8, false, 0, 2, 0, 0, 32, NULL },    /* RISC-V */
	{ 180, 4, true, 0, 29, 40, 6, 32, NULL },   /* MIPS o32 */
	{ 304, 8, true, 0, 29, 34, 0, 32, NULL },   /* MIPS, by GETREGS */
};

union raw_registers {
	u64 wide[64];
	u32 narrow[128];
};

static size_t fetch(i32 tid, union raw_registers *raw)
{
	struct iovec room = { raw, sizeof(*raw) };
	size_t plain_bytes = ENABLED(TARGET_MIPS) ? 304 : ENABLED(TARGET_X86_64) ? 216 : 72;

	if (!sys_ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, (unsigned long)&room))
		return room.iov_len;
	return sys_ptrace(GETREGS, tid, 0, (unsigned long)raw) ? 0 : plain_bytes;
}

static u64 value_of(const struct layout *layout, const union raw_registers *raw, u32 number)
{
	u32 word = layout->words ? layout->words[number] : layout->first_word + number;
	u64 value;

	if (number == layout->pc)
		word = layout->pc_word;
	value = layout->word_bytes == 8 ? raw->wide[word] : raw->narrow[word];
	return layout->is_32_bit ? (u32)value : value;
}

bool poll_read_registers(i32 tid, u64 wanted, struct polled_registers *room, struct sample *sample)
{
	const struct layout *layout = layouts;
	union raw_registers raw = { 0 };
	size_t bytes = fetch(tid, &raw);
	u32 count = 0;

	while (layout->bytes != bytes)
		if (++layout == layouts + ARRAY_LEN(layouts))
			return false;
	sample->register_mask = wanted & ((1ULL << MAX_POLLED_REGISTERS) - 1);
	for (u32 number = 0; number < MAX_POLLED_REGISTERS; number++)
		if (wanted >> number & 1)
			room->values[count++] =
				number < layout->count ? value_of(layout, &raw, number) : 0;
	room->stack_pointer = value_of(layout, &raw, layout->sp);
	sample->ip = value_of(layout, &raw, layout->pc);
	sample->registers = count ? room->values : NULL;
	sample->is_32_bit = layout->is_32_bit;
	return true;
}
