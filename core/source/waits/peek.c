//build: WAITS
/* Reads a sleeping thread through /proc, which neither wakes it nor breaks its call. */

#include "core/base/parse.h"
#include "core/base/text.h"
#include "core/image/files.h"
#include "core/source/waits/private.h"
#include "core/sys/file.h"
#include "core/sys/memory.h"
#include "core/task/proc.h"

#define PEEKED_STACK_BYTES (32U << 10)
#define CALL_TEXT_BYTES 256
#define KERNEL_THREAD 0x200000 /* PF_KTHREAD */

/* Only its name is known, so that stands for its address. */
u32 peek_kernel_frame(struct profile *profile, const char *function)
{
	u32 image = profile_plain_image(profile, IMAGE_KERNEL, "[kernel]");
	u64 offset = *function ? (hash_bytes(HASH_START, function, strlen(function)) >> 24) + 1 : 0;

	if (offset && !profile_name(profile, image, offset, 1, function, ""))
		return NONE;
	return profile_frame(profile, image, offset);
}

static int read_call(const struct waiter *waiter, char text[CALL_TEXT_BYTES])
{
	return file_read_text(text, CALL_TEXT_BYTES, "/proc/%d/task/%d/syscall", waiter->pid,
			      waiter->key);
}

/* The line ends in the stack pointer and the program counter, or says "running". */
static void parse_call(const char *at, struct sample *sample)
{
	for (u64 value; (at = strchr(at, ' ')) && scan_u64(&at, 0, &value);) {
		sample->peeked_sp = sample->ip;
		sample->ip = value;
	}
}

static void copy_stack(struct waits *waits, int memory, struct sample *sample)
{
	long got = -ENOMEM;

	if (!waits->stack_copy)
		waits->stack_copy = sys_realloc(NULL, PEEKED_STACK_BYTES);
	if (waits->stack_copy)
		got = sys_pread(memory, waits->stack_copy, PEEKED_STACK_BYTES, sample->peeked_sp);
	/* Before Linux 3.3 it takes a ptrace stop, which would break the call. */
	waits->hides_memory |= memory >= 0 && (got == -ESRCH || got == -EPERM);
	waits->shows_memory |= got > 0;
	sample->stack = waits->stack_copy;
	sample->stack_bytes = (u32)MAX(got, 0);
	sample->stack_is_partial = got == PEEKED_STACK_BYTES;
}

static u32 unwind(struct waits *waits, struct sample *sample)
{
	const struct mapping *mapping;
	const struct elf_file *elf;
	struct process *process;

	tasks_thread(waits->tasks, sample->pid, sample->tid, &process);
	process_expect(process, sample->ip);
	mapping = process_mapping(process, sample->ip);
	elf = mapping ? image_elf(mapping->image, sample->pid) : NULL;
	sample->is_32_bit = elf ? !elf->is_64 : (sample->ip | sample->peeked_sp) <= UINT32_MAX;
	return unwind_sample(waits->unwinder, process, sample);
}

static bool is_whole(const struct profile *profile, u32 stack)
{
	u32 frame = NONE;

	for (; stack != NONE; stack = profile->stacks.at[stack].key.caller)
		frame = profile->stacks.at[stack].key.frame;
	return frame != NONE &&
	       profile->images.at[profile->frames.at[frame].key.image].key.kind != IMAGE_CUT;
}

/* To demand that a sleep outlasts all these reads would favour the long ones. */
bool peek_stack(struct waits *waits, const struct waiter *waiter, const struct proc_stat *stat,
		u32 *stack)
{
	struct sample sample = { waiter->pid, waiter->key, NONE, .time_ns = sys_now() };
	bool has_user_code = !(stat->field[STAT_FLAGS] & KERNEL_THREAD) && stat->field[STAT_SIZE];
	char call[CALL_TEXT_BYTES], again[CALL_TEXT_BYTES], function[128];
	int memory = has_user_code ? open_process_memory(waiter->key) : -1;
	int rc = has_user_code ? read_call(waiter, call) : 0;
	bool has_moved;

	if (rc > 0) {
		parse_call(call, &sample);
	} else if (has_user_code) { /* an old kernel has them here */
		sample.peeked_sp = stat->field[STAT_SP];
		sample.ip = stat->field[STAT_PC];
		waits->was_refused |= !sample.ip && (rc == -EPERM || rc == -EACCES);
	}
	if (sample.ip)
		copy_stack(waits, memory, &sample);
	sys_close(memory);
	if (rc > 0 && !sample.ip)
		return false;
	file_read_text(function, sizeof(function), "/proc/%d/task/%d/wchan", waiter->pid,
		       waiter->key);
	has_moved = rc > 0 && (read_call(waiter, again) < 0 || strcmp(call, again) != 0);
	*stack = sample.ip ? unwind(waits, &sample) : NONE;
	if (has_moved)
		return is_whole(waits->profile, *stack);
	if (*function && (*function < '0' || *function > '9'))
		*stack = profile_stack(waits->profile, *stack,
				       peek_kernel_frame(waits->profile, function));
	return true;
}
