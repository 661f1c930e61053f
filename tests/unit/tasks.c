#include <sys/prctl.h>

#include "core/base/text.h"
#include "core/sys/file.h"
#include "core/sys/process.h"
#include "core/task/proc.h"
#include "core/task/target.h"
#include "core/task/tasks.h"
#include "tests/support/check.h"

#define PAGE 4096ULL

static struct profile profile;
static struct image_set *images;
static struct tasks *tasks;
static int maps_opened, allocations_left = -1;

int __real_sys_open(int dir, const char *path, int flags, unsigned mode);
void *__real_sys_alloc(size_t bytes);

int __wrap_sys_open(int dir, const char *path, int flags, unsigned mode)
{
	maps_opened += text_ends_with(path, "/maps");
	return __real_sys_open(dir, path, flags, mode);
}

void *__wrap_sys_alloc(size_t bytes)
{
	return allocations_left-- ? __real_sys_alloc(bytes) : NULL;
}

static void begin(bool foreign)
{
	images = image_set_new(&profile, foreign);
	tasks = tasks_new(&profile, images, foreign);
}

static void end(void)
{
	tasks_free(tasks);
	image_set_free(images);
	profile_free(&profile);
}

static void map(i32 pid, u64 page, u64 pages, const char *path)
{
	tasks_map(tasks, &(struct mapping_record){ pid, page * PAGE, pages * PAGE, 0, path });
}

static struct process *process_of(i32 pid, i32 tid)
{
	struct process *process;

	tasks_thread(tasks, pid, tid, &process);
	return process;
}

static const char *path_at(i32 pid, u64 page)
{
	const struct mapping *mapping = process_mapping(process_of(pid, pid), page * PAGE + 1);

	return mapping ? image_path(mapping->image) : "";
}

/* "PROCESS/THREAD PROGRAM", as the profile has them. */
static const char *describe(i32 pid, i32 tid)
{
	static char text[512];
	struct process *process;
	u32 id = tasks_thread(tasks, pid, tid, &process);
	const struct thread_key *key = &profile.threads.at[id].key;

	CHECK(key->pid == pid && key->tid == tid);
	TEXT_FORMAT(text, "%s/%s %s", profile_text(&profile, key->process),
		    profile_text(&profile, key->name), profile_text(&profile, key->program));
	return text;
}

TEST(mappings_agree_with_a_table_of_pages)
{
	enum { PAGES = 120, PROCESSES = 4 };
	static const char *const paths[] = { "", "/a", "/b", "/c" };
	static struct {
		u8 path;
		u64 first;
	} model[PROCESSES + 1][PAGES];

	begin(true);
	for (int step = 0; step < 3000; step++) {
		i32 pid = 1 + (i32)(test_random() % PROCESSES), other = pid % PROCESSES + 1;
		u64 first = test_random() % (PAGES - 30), choice = test_random() % 100;
		u64 pages = 1 + test_random() % (choice < 20 ? 30 : 3);
		u8 path = (u8)(1 + test_random() % 3);

		if (choice == 0) {
			tasks_rename(tasks, pid, pid, "new", true);
			memset(model[pid], 0, sizeof(model[pid]));
		} else if (choice < 5) {
			tasks_fork(tasks, pid, pid, other, other);
			memcpy(model[pid], model[other], sizeof(model[pid]));
		} else {
			map(pid, first, pages, paths[path]);
			for (u64 page = first; page < first + pages; page++) {
				model[pid][page].path = path;
				model[pid][page].first = first;
			}
		}
		pid = 1 + (i32)(test_random() % PROCESSES);
		for (u64 page = 0; page < PAGES; page++) {
			const struct mapping *found =
				process_mapping(process_of(pid, pid), page * PAGE);

			CHECK_STR(path_at(pid, page), paths[model[pid][page].path]);
			if (found)
				CHECK_EQ(page * PAGE + found->bias,
					 (page - model[pid][page].first) * PAGE);
		}
	}
	end();
}

/* With a plain sorted array this would move some 10^12 bytes. */
TEST(mappings_in_rising_and_falling_order_are_cheap)
{
	enum { COUNT = 200000 };

	begin(true);
	for (u64 i = 0; i < COUNT; i++)
		map(1, 2 * (COUNT - i), 1, "/falling");
	for (u64 i = 0; i < COUNT / 10; i++)
		map(1, 2 * i + 1, 1, "/rising");
	CHECK_STR(path_at(1, 1001), "/rising");
	CHECK_STR(path_at(1, 1002), "/falling");
	CHECK_STR(path_at(1, 2 * COUNT - 1), "");
	end();
}

TEST(names_follow_fork_rename_and_exec)
{
	begin(true);
	tasks_rename(tasks, 10, 10, "sh", true);
	map(10, 1, 1, "/bin/sh");
	map(10, 9, 1, "/lib/ld.so");
	tasks_fork(tasks, 10, 11, 10, 10);
	tasks_rename(tasks, 10, 11, "worker", false);
	tasks_fork(tasks, 20, 20, 10, 11);
	CHECK_STR(describe(10, 11), "sh/worker /bin/sh");
	CHECK_STR(describe(20, 20), "worker/worker /bin/sh");

	tasks_rename(tasks, 10, 10, "renamed", false);
	map(10, 5, 1, "/lib/renamed");
	CHECK_STR(describe(10, 11), "renamed/worker /bin/sh");
	profile_forget(&profile);
	CHECK_STR(describe(20, 20), "worker/worker /bin/sh");

	/* Thread 11 executes: the leader exits, and nothing ever says that 11 has gone. */
	tasks_exit(tasks, 10, 10);
	tasks_rename(tasks, 10, 10, "cat", true);
	map(10, 3, 1, "/bin/cat");
	CHECK_STR(describe(10, 10), "cat/cat /bin/cat");
	CHECK_STR(path_at(10, 1), "");
	CHECK_STR(path_at(20, 1), "/bin/sh");
	CHECK(tasks_is_alive(tasks, 10) && !tasks_is_alive(tasks, 11));
	end();
}

TEST(an_old_kernels_exec_is_told_from_a_rename)
{
	begin(true);
	tasks_rename(tasks, 10, 10, "sh", false);
	map(10, 8, 4, "/bin/sh");
	tasks_rename(tasks, 10, 10, "title", false);
	map(10, 50, 1, "/lib/plugin.so");
	CHECK_STR(describe(10, 10), "title/title /bin/sh");
	CHECK_STR(path_at(10, 8), "/bin/sh");
	tasks_rename(tasks, 10, 10, "script", false);
	map(10, 8, 2, "/bin/python");
	CHECK_STR(describe(10, 10), "script/script /bin/python");
	tasks_rename(tasks, 10, 10, "a-very-long-nam", false);
	map(10, 70, 1, "/bin/a-very-long-name");
	CHECK_CONTAINS(describe(10, 10), " /bin/a-very-long-name");
	end();
}

TEST(a_reused_id_keeps_nothing)
{
	begin(true);
	tasks_rename(tasks, 1, 1, "init", true);
	tasks_rename(tasks, 10, 10, "old", true);
	map(10, 1, 1, "/old");
	tasks_fork(tasks, 10, 11, 10, 10);
	tasks_fork(tasks, 10, 10, 1, 1);
	tasks_fork(tasks, 1, 11, 1, 1);
	CHECK_STR(describe(10, 10), "init/init ");
	CHECK_STR(describe(1, 11), "init/init ");
	CHECK_STR(path_at(10, 1), "");
	end();
}

TEST(exited_tasks_serve_late_samples_and_then_give_their_memory_back)
{
	enum { COUNT = 50000 };
	u32 position = 0;
	size_t before;
	i32 pid, tid;

	begin(true);
	map(1, 1, 1, "/parent");
	tasks_fork(tasks, 1, 2, 1, 1);
	tasks_exit(tasks, 1, 1);
	before = tasks_bytes(tasks);
	for (pid = 10; pid < COUNT; pid++) {
		tasks_fork(tasks, pid, pid, 1, 2);
		map(pid, 2, 1, "/child");
		tasks_exit(tasks, pid, pid);
	}
	tasks_sweep(tasks);
	CHECK_STR(path_at(500, 2), "/child");
	tasks_sweep(tasks);
	CHECK(tasks_bytes(tasks) <= before);
	CHECK_STR(path_at(1, 1), "/parent");
	CHECK(tasks_next_alive(tasks, &position, &pid, &tid) && pid == 1 && tid == 2);
	CHECK(!tasks_next_alive(tasks, &position, &pid, &tid));
	end();
}

TEST(without_memory_addresses_become_unknown_and_never_wrong)
{
	for (int nth = 0; nth < 3; nth++) {
		begin(true);
		map(1, 1, 2, "/old");
		tasks_fork(tasks, 2, 2, 1, 1);
		allocations_left = nth;
		map(2, 1, 1, "/new");
		allocations_left = -1;
		CHECK(strcmp(path_at(2, 1), "/old") != 0);
		CHECK_STR(path_at(1, 1), "/old");
		end();
	}
}

/* Under qemu-user this file shows the emulator, so a function's address would not do. */
static u64 address_of_code(void)
{
	struct mapping_record mapping;
	struct lines lines;

	lines_open(&lines, "/proc/%d/task/%d/maps", sys_pid(), sys_pid());
	while (!proc_parse_mapping(lines_next(&lines), &mapping))
		;
	lines_close(&lines);
	maps_opened = 0;
	return mapping.start;
}

TEST(proc_is_asked_once_and_again_after_a_loss)
{
	u64 code = address_of_code();
	i32 self = sys_pid();

	begin(false);
	prctl(PR_SET_NAME, "a) R (\nb");
	CHECK_CONTAINS(describe(self, self), "a) R (\nb/a) R (\nb /");
	CHECK(process_mapping(process_of(self, self), code));
	CHECK_EQ(maps_opened, 1);
	for (int i = 0; i < 100; i++) {
		process_expect(process_of(self, self), code);
		process_expect(process_of(self, self), 16);
	}
	CHECK_EQ(maps_opened, 2);

	prctl(PR_SET_NAME, "later");
	tasks_distrust(tasks);
	CHECK_CONTAINS(describe(self, self), "later/later");
	CHECK_EQ(maps_opened, 3);
	for (int i = 0; i < 100; i++)
		CHECK_STR(describe(INT32_MAX, INT32_MAX), "[unknown]/[unknown] ");
	CHECK_EQ(maps_opened, 4);

	/* Nothing has said that the second has exited. */
	for (int i = 0; i < 10; i++)
		tasks_sweep(tasks);
	CHECK(tasks_is_alive(tasks, self) && !tasks_is_alive(tasks, INT32_MAX));
	end();
}

TEST(parses_the_stat_of_linux_2_6_22)
{
	static const char text[] =
		"7 (kworker/0:1-events) S 1 7 7 0 -1 4194560 0 0 0 0 12 34 0 0 -51 "
		"-5 3 0 99 8192 1 4294967295 32768 40000 3204448256 3204447000 "
		"33000 0 0 0 0 0 0 0 17 1 0 0 0";
	struct proc_stat stat;
	char cut[sizeof(text)];

	CHECK(proc_parse_stat(text, &stat));
	CHECK_STR(stat.name, "kworker/0:1");
	CHECK_EQ(proc_ticks_ns(&stat), 460000000);
	CHECK_EQ(stat.field[STAT_THREADS], 3);
	CHECK_EQ(stat.field[STAT_PC], 33000);
	CHECK_EQ(stat.field[STAT_CPU], 1);
	for (size_t size = 1; size < sizeof(text) - 7; size++) {
		text_copy(cut, size, text);
		CHECK(!proc_parse_stat(cut, &stat));
	}
}

TEST(parses_lines_of_maps)
{
	char odd[] = "7f00-9f00 r-xp 00001000 103:0a 77   /my dir/a\\012b (deleted)";
	char anonymous[] = "1000-2000 rwxp 00000000 00:00 0 ";
	char data[] = "1000-2000 rw-p 00000000 00:00 0 [heap]";
	struct mapping_record mapping;

	CHECK(proc_parse_mapping(odd, &mapping));
	CHECK_STR(mapping.path, "/my dir/a\nb (deleted)");
	CHECK(mapping.start == 0x7f00 && mapping.length == 0x2000 && mapping.inode == 77);
	CHECK(mapping.file_offset == 0x1000 && mapping.device == (0x103ULL << 32 | 10));
	CHECK(proc_parse_mapping(anonymous, &mapping));
	CHECK_STR(mapping.path, "");
	CHECK(!proc_parse_mapping(data, &mapping));
}

TEST(a_held_command_never_runs_if_opbox_dies)
{
	char program[] = "touch", file[] = "ran", *command[] = { program, file, NULL }, byte;
	int alive[2];

	CHECK_EQ(sys_pipe(alive, 0), 0);
	sys_fcntl(alive[1], F_SETFD, 0); /* so that it stays open until the command has exited */
	if (!sys_fork()) {
		struct target target;
		struct err err;

		if (!target_open(&target, &(struct target_request){ .command = command }, &err))
			sys_write(alive[1], "h", 1);
		sys_exit(0);
	}
	sys_close(alive[1]);
	CHECK_EQ(sys_read(alive[0], &byte, 1), 1);
	CHECK_EQ(sys_read(alive[0], &byte, 1), 0);
	CHECK_EQ(sys_access(file, F_OK), -ENOENT);
}
