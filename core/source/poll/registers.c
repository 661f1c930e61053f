//build: SOURCE_POLL

#include "core/source/poll/registers.h"

#include <elf.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "core/image/files.h"
#include "core/sys/file.h"
#include "core/sys/ptrace.h"

#define RUNS_ARM (ENABLED(TARGET_ARMV5) || ENABLED(TARGET_ARMV7) || ENABLED(TARGET_AARCH64))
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

/* Some kernels have already stepped back to a call that is to begin again. */
static bool is_at_call(i32 tid, u64 pc)
{
	static const struct {
		u32 mask, value;
		u8 bytes;
		bool is_native;
	} calls[] = {
		{ 0xffff, 0x050f, 2, ENABLED(TARGET_X86_64) },
		{ 0xffff, 0x80cd, 2, ENABLED(TARGET_X86_64) },
		{ 0xff000000, 0xef000000, 4, RUNS_ARM },
		{ 0xffff, 0xdf00, 2, RUNS_ARM },
		{ ~0U, 0xd4000001, 4, ENABLED(TARGET_AARCH64) },
		{ ~0U, 0x00000073, 4, ENABLED(TARGET_RISCV64) },
		{ ~0U, 0x0000000c, 4, ENABLED(TARGET_MIPS) },
	};
	int fd = open_process_memory(tid);
	u8 code[2 * sizeof(u32)] = { 0 };

	sys_pread(fd, code, sizeof(code), pc - sizeof(u32));
	sys_close(fd);
	for (u32 i = 0; i < 2 * ARRAY_LEN(calls); i++) {
		u32 word;

		memcpy(&word, code + sizeof(u32) - (i % 2 ? calls[i / 2].bytes : 0), sizeof(word));
		if (calls[i / 2].is_native && (word & calls[i / 2].mask) == calls[i / 2].value)
			return true;
	}
	return false;
}

/* Calls such as epoll_wait fail at any stop. With this code they do so only for a signal's handler. */
static void restart_call(i32 tid, const union raw_registers *raw)
{
	enum { RESULT = 10, NUMBER = 15, RESTART_UNLESS_HANDLED = 514 };

	if ((i64)raw->wide[NUMBER] >= 0 && raw->wide[NUMBER] != SYS_close &&
	    (i64)raw->wide[RESULT] == -EINTR)
		sys_ptrace(PTRACE_POKEUSER, tid, RESULT * sizeof(u64),
			   (unsigned long)-RESTART_UNLESS_HANDLED);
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
	room->is_at_call = is_at_call(tid, sample->ip);
	if (ENABLED(TARGET_X86_64) && layout->words == x86_64_words && room->is_at_call)
		restart_call(tid, &raw);
	sample->registers = count ? room->values : NULL;
	sample->is_32_bit = layout->is_32_bit;
	return true;
}
