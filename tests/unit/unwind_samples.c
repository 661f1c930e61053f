/* From samples to stacks, with code that cannot be read: as in another machine's recording. */

#include <linux/perf_event.h>

#include "core/base/text.h"
#include "core/unwind/unwind.h"
#include "tests/support/check.h"

#define PID 7
#define CODE 0x400000
#define STACK 0x7f0000
#define KERNEL 0xffff000000000000
#define CHAIN(...)                                                                                 \
	.chain = (const u64[]){ __VA_ARGS__ },                                                     \
	.chain_length = sizeof((const u64[]){ __VA_ARGS__ }) / 8

static struct profile profile;
static struct image_set *images;
static struct tasks *tasks;
static struct unwinder *unwinder;
static int allocations_left = -1;

void *__real_sys_alloc(size_t bytes);

void *__wrap_sys_alloc(size_t bytes)
{
	if (!allocations_left)
		return NULL;
	allocations_left -= allocations_left > 0;
	return __real_sys_alloc(bytes);
}

static void start(const char *isa, enum unwind_mode mode, const char *path)
{
	struct mapping_record mapping = { PID, CODE, 0x100000, .path = path };
	struct err err;

	TEXT_COPY(profile.run.isa, isa);
	images = image_set_new(&profile, true);
	tasks = tasks_new(&profile, images, true);
	unwinder = unwinder_new(&profile, images, mode, &err);
	tasks_rename(tasks, PID, PID, "test", true);
	tasks_map(tasks, &mapping);
}

static u32 unwind(struct sample sample)
{
	struct process *process;

	tasks_thread(tasks, sample.pid, sample.pid, &process);
	return unwind_sample(unwinder, process, &sample);
}

/* Innermost first: offsets in hex, with k for the kernel, ? for unknown, and ! for a cut. */
static const char *stack_of(struct sample sample)
{
	static char text[8192];

	text[0] = '\0';
	for (u32 id = unwind(sample); id != NONE; id = profile.stacks.at[id].key.caller) {
		struct frame_key frame = profile.frames.at[profile.stacks.at[id].key.frame].key;
		u32 kind = profile.images.at[frame.image].key.kind;
		const char *mark = kind == IMAGE_KERNEL ? "k" : kind == IMAGE_CUT ? "!" : "";

		TEXT_APPEND(text, " %s%llx", kind == IMAGE_UNKNOWN ? "?" : mark,
			    frame.offset & 0xffff);
	}
	return text + 1;
}

#define STACK_OF(...) stack_of((struct sample){ .pid = PID, __VA_ARGS__ })

TEST(without_stacks_a_sample_is_one_frame)
{
	start("x86_64", UNWIND_NONE, "/bin/x");
	CHECK_STR(STACK_OF(.ip = CODE + 0x10, CHAIN(CODE + 0x10, CODE + 0x21)), "10");
	CHECK_STR(STACK_OF(.ip = 0x99), "?0");
	CHECK(!unwinder_needs(unwinder).kernel_chain && !unwinder_needs(unwinder).stack_bytes);
}

TEST(kernel_frames_join_user_frames_and_callers_point_into_their_calls)
{
	start("x86_64", UNWIND_AUTO, "/bin/x");
	CHECK_STR(STACK_OF(.ip = KERNEL + 5, .in_kernel = true,
			   CHAIN(PERF_CONTEXT_KERNEL, KERNEL + 5, KERNEL + 9, PERF_CONTEXT_USER,
				 CODE + 0x10, CODE + 0x21)),
		  "k5 k8 10 20");
	CHECK_STR(STACK_OF(.ip = KERNEL + 5, .in_kernel = true, CHAIN(KERNEL + 5, KERNEL + 9)),
		  "k5 k8");
}

TEST(the_idle_task_keeps_its_leaf)
{
	start("x86_64", UNWIND_AUTO, "/bin/x");
	CHECK_STR(stack_of((struct sample){
			  .ip = KERNEL + 5, .in_kernel = true, CHAIN(KERNEL + 5, KERNEL + 9) }),
		  "k5");
}

TEST(a_chain_is_cut_at_an_address_that_is_not_code)
{
	start("armv7l", UNWIND_AUTO, "/bin/x");
	CHECK_STR(STACK_OF(.ip = CODE + 0x10, .is_32_bit = true,
			   CHAIN(PERF_CONTEXT_USER, CODE + 0x10, CODE + 0x25, STACK, CODE + 0x31)),
		  "10 23 !1");
	/* Old ARM kernels leave the PC out. */
	CHECK_STR(STACK_OF(.ip = CODE + 0x10, CHAIN(PERF_CONTEXT_USER, CODE + 0x24)), "10 23");
	CHECK_STR(STACK_OF(.ip = CODE + 0x10, CHAIN(PERF_CONTEXT_USER, CODE + 0x10)), "10 !0");
	CHECK_STR(STACK_OF(.ip = CODE + 0x10), "10 !5");
}

/* An aarch64 sample with `depth` frame records, the last of which is null. */
static struct sample in_frames(u32 depth, u64 signature)
{
	static u64 words[2 * 2000], registers[] = { STACK, 0, STACK, CODE + 0x10 };

	for (size_t i = 0; i < depth; i++) {
		words[2 * i] = i + 1 < depth ? STACK + 16 * (i + 1) : 0;
		words[2 * i + 1] = i + 1 < depth ? signature | (CODE + 0x21 + 0x10 * i) : 0;
	}
	return (struct sample){ .pid = PID,
				.ip = CODE + 0x10,
				.registers = registers,
				.register_mask = 0xfULL << 29,
				.stack = (const u8 *)words,
				.stack_bytes = 16 * depth };
}

TEST(generated_code_is_walked_by_frame_pointers_but_an_unread_file_is_not)
{
	struct mapping_record file = { PID, CODE, 0x100000, .path = "/bin/x" };

	start("aarch64", UNWIND_AUTO, "//anon");
	CHECK_STR(stack_of(in_frames(3, 0)), "10 20 30");
	tasks_map(tasks, &file);
	CHECK_STR(stack_of(in_frames(3, 0)), "10 !0");
}

static u32 unwind_compat(u64 r15, u64 r32)
{
	const u64 registers[] = { STACK, STACK, CODE + 0x25, r15, r32 }; /* r11, sp and lr first */
	static const u8 stack[16];

	return unwind((struct sample){ .pid = PID,
				       .ip = CODE + 0x10,
				       .is_32_bit = true,
				       .registers = registers,
				       .register_mask = 1ULL << 32 | 7 << 13 | 1 << 11,
				       .stack = stack,
				       .stack_bytes = sizeof(stack) });
}

TEST(an_old_arm64_kernel_gives_the_pc_of_a_32_bit_task_in_register_32)
{
	start("armv8l", UNWIND_AUTO, "//anon");
	CHECK(unwinder_needs(unwinder).register_mask >> 32 & 1);
	CHECK_EQ(unwind_compat(0, CODE + 0x10), unwind_compat(CODE + 0x10, CODE + 0x10));
	CHECK(unwind_compat(0, CODE + 0x10) != unwind_compat(0, 0));
}

TEST(signatures_are_stripped_for_each_size_of_address_space)
{
	start("aarch64", UNWIND_FP, "/bin/x");
	CHECK_STR(stack_of(in_frames(3, 0x5aULL << 48)), "10 20 30");
	CHECK_STR(stack_of(in_frames(3, 0x7fffULL << 39)), "10 20 30");
}

TEST(a_short_copy_and_the_depth_limit_cut_the_stack_and_are_counted)
{
	struct sample sample = in_frames(4, 0);
	const struct finding *finding;

	start("aarch64", UNWIND_AUTO, "//anon");
	sample.stack_bytes = 24;
	CHECK_STR(stack_of(sample), "10 20 !2");
	for (int i = 0; i < 10; i++)
		CHECK(text_ends_with(stack_of(in_frames(2000, 0)), " 3fe0 !3"));
	unwind(in_frames(2, 0));
	unwinder_judge(unwinder, &profile.findings);
	finding = finding_of(&profile.findings, FINDING_STACKS_CUT);
	CHECK_STR(finding->message,
		  "11 of 12 stacks (92%) were cut: 1 past the copied stack, 10 too deep.");
	CHECK_EQ(finding->severity, SEVERITY_WARNING);
}

TEST(cut_stacks_are_a_warning_once_they_outnumber_the_margin)
{
	struct sample sample = in_frames(4, 0);

	start("aarch64", UNWIND_AUTO, "//anon");
	for (int i = 0; i < 1000; i++)
		unwind(sample);
	sample.stack_bytes = 24;
	for (int cut = 1; cut < 50; cut++) {
		unwind(sample);
		unwinder_judge(unwinder, &profile.findings);
		CHECK_EQ(findings_worst(&profile.findings),
			 cut > 32 ? SEVERITY_WARNING : SEVERITY_NOTE);
	}
}

TEST(the_chain_takes_over_wherever_the_copy_ends_if_it_agrees_with_it)
{
	start("aarch64", UNWIND_AUTO, "//anon");
	for (int round = 0; round < 2000; round++) {
		u32 depth = 2 + test_random() % 30, copied = test_random() % (2 * depth - 2);
		u32 spoilt = copied >= 2 && round % 2 ? 1 + test_random() % (copied / 2) : 0;
		struct sample sample = in_frames(depth, 0);
		char want[256] = "10";
		u64 chain[32];

		for (u32 i = 0; i < depth; i++) {
			chain[i] = CODE + 0x10 + (i > 0) + 0x10 * i + (i && i == spoilt);
			if (i && (!spoilt || i <= copied / 2))
				TEXT_APPEND(want, " %x", 0x10 + 0x10 * i);
		}
		/* Nothing shows that the outermost frame of generated code is the first. */
		TEXT_APPEND(want, " !%d", copied ? CUT_STACK_COPY : CUT_NO_RULE);
		sample.stack_bytes = 8 * copied;
		sample.chain = chain;
		sample.chain_length = depth;
		CHECK_STR(stack_of(sample), want);
	}
}

TEST(a_sample_tells_how_much_of_its_stack_was_of_use)
{
	struct sample sample = in_frames(10, 0);

	start("aarch64", UNWIND_AUTO, "//anon");
	unwind(sample);
	CHECK_EQ(unwinder_take_use(unwinder).reach, 160);
	sample.stack_bytes = 32;
	unwind(sample);
	CHECK_EQ(unwinder_take_use(unwinder).reach, 48);
	CHECK_EQ(unwinder_take_use(unwinder).samples, 0);
}

TEST(only_the_outermost_kernel_frame_follows_no_call_on_arm)
{
	start("armv7l", UNWIND_AUTO, "/bin/x");
	CHECK_STR(STACK_OF(.ip = 0xc004, .in_kernel = true,
			   CHAIN(PERF_CONTEXT_KERNEL, 0xc004, 0xc104, 0xc200)),
		  "kc004 kc103 kc200");
}

TEST(a_segment_is_judged_by_its_own_stacks)
{
	start("aarch64", UNWIND_AUTO, "//anon");
	unwind(in_frames(2000, 0));
	unwinder_begin_segment(unwinder);
	unwind(in_frames(2, 0));
	unwinder_judge(unwinder, &profile.findings);
	CHECK(!finding_of(&profile.findings, FINDING_STACKS_CUT));
}

TEST(in_a_hurry_a_stack_ends_at_new_code_and_the_cache_still_fills)
{
	struct sample sample = in_frames(3, 0);

	start("aarch64", UNWIND_AUTO, "//anon");
	sample.hurry = true;
	CHECK_STR(stack_of(sample), "10 !4");
	CHECK_STR(stack_of(sample), "10 20 !4");
	CHECK_STR(stack_of(sample), "10 20 30");
}

TEST(a_loop_of_frame_pointers_ends)
{
	struct sample sample = in_frames(3, 0);

	start("aarch64", UNWIND_AUTO, "//anon");
	((u64 *)sample.stack)[2] = STACK;
	CHECK_STR(stack_of(sample), "10 20 30 !1");
}

/* Both the cache of sites and the reuse of the last stack hold the profile's ids. */
TEST(random_stacks_come_out_right_while_the_profile_is_emptied)
{
	start("x86_64", UNWIND_AUTO, "/bin/x");
	for (int round = 0; round < 5000; round++) {
		u32 length = 2 + test_random() % 6, spread = round % 2 ? 2 : 30000;
		char want[64] = "";
		u64 chain[8];

		for (u32 i = 0; i < length; i++) {
			u32 offset = 1 + (u32)(test_random() % spread);

			chain[i] = CODE + offset + (i > 0);
			TEXT_APPEND(want, " %x", offset);
		}
		if (test_random() % 500 == 0)
			profile_forget(&profile);
		CHECK_STR(STACK_OF(.ip = chain[0], .chain = chain, .chain_length = length),
			  want + 1);
	}
}

TEST(known_stacks_need_no_memory_and_new_ones_survive_its_lack)
{
	struct err err;

	start("aarch64", UNWIND_AUTO, "//anon");
	unwind(in_frames(3, 0));
	allocations_left = 0;
	CHECK_STR(stack_of(in_frames(3, 0)), "10 20 30");
	CHECK_EQ(unwind(in_frames(500, 0)), NONE);
	allocations_left = 1;
	CHECK(!unwinder_new(&profile, images, UNWIND_AUTO, &err));
	allocations_left = -1;
	CHECK(text_ends_with(stack_of(in_frames(500, 0)), " 1f30 1f40"));
}
