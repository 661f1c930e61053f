#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "core/base/file.h"
#include "core/store/encode.h"
#include "core/store/store.h"
#include "core/sys/file.h"
#include "tests/support/check.h"
#include "tests/support/profiles.h"

static struct err err;
static long disk_room = -1; /* bytes until the disk is full; negative for no end */

long __real_sys_write(int fd, const void *from, size_t bytes);
long __wrap_sys_write(int fd, const void *from, size_t bytes);
long __wrap_sys_write(int fd, const void *from, size_t bytes)
{
	if (!disk_room)
		return -ENOSPC;
	if (disk_room > 0) {
		bytes = MIN(bytes, (size_t)disk_room);
		disk_room -= (long)bytes;
	}
	return __real_sys_write(fd, from, bytes);
}

/* These tests are of what is written, not of the disk's speed. */
int __wrap_sys_fsync(int fd);
int __wrap_sys_fsync(int fd)
{
	return fd < 0 ? -EBADF : 0;
}

static struct store *begin(struct profile *profile, struct store_place place)
{
	struct store *store;

	place.dir = AT_FDCWD;
	place.name = place.name ? place.name : "p";
	store = store_create(&place, &err);
	if (!store || store_commit(store, profile, &err))
		FAIL("%s", err.text);
	return store;
}

static void end(struct store *store, struct profile *profile)
{
	if (store_write(store, profile, STORE_FINISH, &err))
		FAIL("%s", err.text);
	store_close(store);
	profile_free(profile);
}

static u64 record(struct store_place place, u32 samples)
{
	struct profile profile = { 0 };
	struct store *store = begin(&profile, place);
	u64 digest = add_random_samples(&profile, samples, 5);

	end(store, &profile);
	return digest;
}

static u64 size_of(const char *path)
{
	struct stat st;

	CHECK(!stat(path, &st));
	return (u64)st.st_size;
}

static void put_file(const char *path, const void *bytes, size_t count)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);

	CHECK(!file_write_all(fd, bytes, count));
	close(fd);
}

static size_t get_file(const char *path, u8 *bytes, size_t size)
{
	int fd = open(path, O_RDONLY);
	size_t count = (size_t)file_read_all(fd, bytes, size);

	close(fd);
	CHECK(count < size);
	return count;
}

static void check_file(const char *path, u64 digest, const char *verdict)
{
	struct profile read = { 0 };

	if (store_read(&read, path, &err))
		FAIL("%s", err.text);
	CHECK_EQ(profile_digest(&read), digest);
	if (verdict)
		CHECK_STR(findings_verdict(&read.findings), verdict);
	profile_free(&read);
}

static const char *refusal_of(const void *bytes, size_t count)
{
	struct profile read = { 0 };

	put_file("x", bytes, count);
	CHECK(store_read(&read, "x", &err));
	profile_free(&read);
	return err.text;
}

static bool is_even(void *user, i32 tid)
{
	(void)user;
	return tid % 2 == 0;
}

/* Whatever the collector does, and whenever the disk fills, the file holds the last good write. */
static u64 run_at_random(struct store_place place, u64 digest, bool is_stream)
{
	struct profile profile = { 0 };
	struct store *store = begin(&profile, place);
	u64 owed = 0;

	for (u32 step = 0; step < 25; step++) {
		owed += add_random_samples(&profile, (u32)(test_random() % 400),
					   test_random() % 2 ? 3 : 200);
		disk_room = is_stream || test_random() % 3 ? -1 : (long)(test_random() % 9000);
		if (!store_write(store, &profile, test_random() % 2 ? STORE_APPEND : STORE_SYNC,
				 &err)) {
			digest += owed;
			owed = 0;
			if (test_random() % 4 == 0)
				CHECK(store_fold_threads(store, &profile, is_even, NULL));
			if (test_random() % 9 == 0)
				store_forget(store, &profile);
		} else {
			CHECK_EQ(err.code, -ENOSPC);
		}
		disk_room = -1;
		if (step % 6 == 0)
			check_file("p", digest, NULL);
	}
	end(store, &profile);
	check_file("p", digest + owed, "good");
	return digest + owed;
}

TEST(any_history_reads_back)
{
	for (u32 round = 0; round < 3; round++) {
		u64 digest = run_at_random((struct store_place){ 0 }, 0, false);

		run_at_random((struct store_place){ .append = true }, digest, false);
	}
}

TEST(any_history_streams)
{
	int fd = open("p", O_WRONLY | O_CREAT, 0600);

	run_at_random((struct store_place){ .name = "-", .stream_fd = fd }, 0, true);
}

TEST(appended_runs_are_summed)
{
	struct profile read = { 0 };

	for (u32 run = 1; run <= 3; run++) {
		struct profile profile = { .run = { .start_ns = run, .isa = "mips" } };
		struct store *store = begin(&profile, (struct store_place){ .append = true });

		add_random_samples(&profile, 50, 5);
		profile.run.duration_ns = 7;
		profile.run.lost = profile_cpu(&profile, 1)->lost = 2;
		profile.events.at[0].covered_ns = profile.events.at[1].covered_ns = 5;
		finding_set(&profile.findings, FINDING_NO_PMU, SEVERITY_WARNING, "", "stale");
		CHECK(!store_write(store, &profile, STORE_APPEND, &err));
		store_forget(store, &profile);
		finding_set(&profile.findings, FINDING_NO_PMU, SEVERITY_NOTE, "advice", "final");
		end(store, &profile);
	}
	CHECK(!store_read(&read, "p", &err));
	CHECK(read.samples == 150 && read.run.duration_ns == 21 && read.run.start_ns == 1);
	CHECK(read.run.lost == 6 && read.cpus.at[1].lost == 6 &&
	      read.events.at[1].covered_ns == 15);
	CHECK_STR(read.run.isa, "mips");
	CHECK_EQ(read.findings.list.len, 1);
	CHECK_STR(read.findings.list.at[0].message, "final");
	CHECK(read.names.len && read.names.at[0].size == 4);
	CHECK_STR(profile_text(&read, read.names.at[0].module), "module");
	profile_free(&read);
}

static void check_not_good(const u8 *bytes, size_t count, u64 at_most)
{
	struct profile read = { 0 };

	put_file("x", bytes, count);
	if (!store_read(&read, "x", &err)) {
		CHECK(strcmp(findings_verdict(&read.findings), "good") != 0);
		CHECK(finding_of(&read.findings, FINDING_UNCLEAN_STOP) ||
		      finding_of(&read.findings, FINDING_FILE_DAMAGED));
		CHECK(read.samples <= at_most);
	} else {
		CHECK(strstr(err.text, "damaged") || strstr(err.text, "not an opbox profile"));
	}
	profile_free(&read);
}

TEST(every_cut_and_flip_is_named)
{
	static u8 bytes[1 << 14];
	size_t count;

	record((struct store_place){ 0 }, 20);
	record((struct store_place){ .append = true }, 20);
	count = get_file("p", bytes, sizeof(bytes));
	for (size_t at = 0; at < count; at++) {
		u8 flip = (u8)(1U << test_random() % 8);

		check_not_good(bytes, at, 40);
		bytes[at] ^= flip;
		check_not_good(bytes, count, 40);
		bytes[at] ^= flip;
	}
	check_not_good(bytes, count + 1, 40);
}

TEST(a_file_that_lacks_most_of_its_counts_is_unreliable)
{
	struct profile read = { 0 };

	record((struct store_place){ 0 }, 300);
	CHECK(!truncate("p", (off_t)size_of("p") - 100));
	CHECK(!store_read(&read, "p", &err));
	CHECK_STR(findings_verdict(&read.findings), "unreliable");
	CHECK_EQ(read.samples + read.run.lost, 300);
	profile_free(&read);
}

TEST(only_a_dead_collector_is_unclean)
{
	struct profile profile = { 0 }, read = { 0 };
	struct store *store = begin(&profile, (struct store_place){ 0 });
	u64 digest = add_random_samples(&profile, 30, 5);
	int status;

	CHECK(!store_write(store, &profile, STORE_APPEND, &err));
	if (!fork()) {
		check_file("p", digest, "good");
		CHECK(!store_create(&(struct store_place){ AT_FDCWD, .name = "p" }, &err));
		CHECK_CONTAINS(err.text, "is recording to p");
		_exit(0);
	}
	CHECK(wait(&status) > 0 && !status);
	store_close(store);
	check_file("p", digest, "degraded");
	record((struct store_place){ .append = true }, 5);
	CHECK(!store_read(&read, "p", &err) && read.samples == 35);
	CHECK(finding_of(&read.findings, FINDING_UNCLEAN_STOP));
	profile_free(&read);
	profile_free(&profile);
}

TEST(other_files_are_recognised)
{
	CHECK_CONTAINS(refusal_of("", 0), "is empty");
	CHECK_CONTAINS(refusal_of("hello\n", 6), "not an opbox profile");
	CHECK_CONTAINS(refusal_of("PERFILE2\x68\0\0\0", 12), "opbox import");
	CHECK_CONTAINS(refusal_of("\x89opbox\n\x02\xfd", 9), "newer format 2");
	CHECK_CONTAINS(refusal_of("\x89opbox\r\n\x01\xfe", 10), "terminal");
	CHECK_CONTAINS(refusal_of("\xff\xfe?\0o\0p\0b\0o\0x\0\r\0\n\0", 18), "terminal");
	CHECK_CONTAINS(refusal_of("note: no-pmu\n" FILE_HEADER, 22), "mixed with text");
}

TEST(limits_are_refused)
{
	struct profile profile = { 0 }, read = { 0 };
	struct store *store = begin(&profile, (struct store_place){ 0 });
	u32 frame = profile_frame(&profile, profile_plain_image(&profile, IMAGE_FILE, "/x"), 1);
	u32 stack = NONE;

	for (u32 depth = 0; depth < MAX_STACK_DEPTH; depth++)
		stack = profile_stack(&profile, stack, frame);
	CHECK(!store_write(store, &profile, STORE_APPEND, &err));
	check_file("p", 0, NULL);
	profile_stack(&profile, stack, frame);
	end(store, &profile);
	CHECK(store_read(&read, "p", &err));
	CHECK_CONTAINS(err.text, "1024 frames");
	profile_free(&read);

	record((struct store_place){ 0 }, 1);
	CHECK(!truncate("p", MAX_PROFILE_BYTES + 1));
	CHECK(store_read(&read, "p", &err));
	CHECK_CONTAINS(err.text, "1 GiB");
}

TEST(unknown_chunks_are_skipped)
{
	struct profile profile = { 0 };
	struct encoder encoder = { .fd = open("p", O_WRONLY | O_CREAT, 0600),
				   .max_bytes = 1 << 20 };
	u64 digest = add_random_samples(&profile, 30, 5);

	encode_bytes(&encoder, FILE_HEADER, HEADER_BYTES);
	encode_mark(&encoder, CHUNK_RUN, 0);
	encode_summary(&encoder, &profile);
	encode_mark(&encoder, (enum chunk_kind)200, 12345);
	encode_data(&encoder, &profile, true);
	encode_mark(&encoder, CHUNK_END, 0);
	CHECK(!encode_flush(&encoder));
	check_file("p", digest, "good");
	vec_free(&encoder.buffer);
	profile_free(&profile);
}

TEST(the_size_limit_holds_and_the_file_still_ends)
{
	struct profile profile = { 0 }, read = { 0 };
	struct store *store = begin(&profile, (struct store_place){ .max_bytes = 32 << 10 });

	do
		add_random_samples(&profile, 100, 1000);
	while (!store_write(store, &profile, STORE_APPEND, &err));
	CHECK_EQ(err.code, -EFBIG);
	add_random_samples(&profile, 1000, 1000);
	CHECK(store_write(store, &profile, STORE_FINISH, &err));
	CHECK(!store_write(store, &profile, STORE_ABANDON, &err));
	store_close(store);
	CHECK(size_of("p") <= 32 << 10 && size_of("p") > 16 << 10);
	CHECK(!store_read(&read, "p", &err));
	CHECK(read.run.lost >= 1000 && read.samples + read.run.lost == profile.samples);
	CHECK(!finding_of(&read.findings, FINDING_UNCLEAN_STOP));
	profile_free(&read);
	profile_free(&profile);
}

TEST(a_start_that_fails_changes_nothing)
{
	struct store_place place = { AT_FDCWD, "p", .keep_as = "old" };
	u64 first = record(place, 10), second = record(place, 20);
	struct store *store = store_create(&place, &err);
	struct profile profile = { 0 };
	struct stat st;

	disk_room = 5;
	CHECK(store_commit(store, &profile, &err));
	disk_room = -1;
	store_close(store);
	check_file("old", first, "good");
	check_file("p", second, "good");
	CHECK(access("p.draft~", F_OK));
	CHECK(!stat("p", &st) && (st.st_mode & 0777) == 0600);
}

TEST(links_and_devices_stay_what_they_are)
{
	struct stat st;
	u8 start[HEADER_BYTES];
	int reader;

	record((struct store_place){ .name = "/dev/null" }, 5);
	CHECK(!stat("/dev/null", &st) && S_ISCHR(st.st_mode));

	put_file("real", "", 0);
	CHECK(!symlink("real", "link"));
	check_file("real", record((struct store_place){ .name = "link" }, 5), "good");
	CHECK(!lstat("link", &st) && S_ISLNK(st.st_mode));

	CHECK(!mkfifo("fifo", 0600));
	reader = open("fifo", O_RDONLY | O_NONBLOCK);
	record((struct store_place){ .name = "fifo" }, 5);
	CHECK(read(reader, start, sizeof(start)) > 0 && !memcmp(start, FILE_HEADER, sizeof(start)));

	CHECK(!store_create(&(struct store_place){ AT_FDCWD, .name = "." }, &err));
	CHECK_CONTAINS(err.text, "is a directory");
}

/* 1,000 paths that branch at random below a trunk, each with 30 leaves, on either of two CPUs. */
static void add_deep_samples(struct profile *profile, u32 count)
{
	u32 image = profile_plain_image(profile, IMAGE_FILE, "/bin/busy");
	u32 event = profile_event(profile, "cpu-clock", EVENT_CPU_TIME, 250000);
	u32 thread = profile_thread(profile, &(struct thread_key){ .pid = 5, .tid = 5 });

	for (u32 i = 0; i < count; i++) {
		u64 path = (test_random() % 1000 + 1) * 0x9e3779b97f4a7c15ULL;
		u32 stack = NONE;

		for (u32 depth = 0; depth < 22; depth++, path >>= 2) {
			u64 offset = depth < 6 ? depth
				     : depth < 21
					     ? 64 * (4ULL * depth + path % 4)
					     : 8192 + 128 * (path % 16) + 4 * (test_random() % 30);

			stack = profile_stack(profile, stack,
					      profile_frame(profile, image, offset));
		}
		profile_count(profile, stack, profile_context(profile, thread, i / 700 % 2, event),
			      1, 15625 * (12 + test_random() % 9));
	}
}

TEST(deep_stacks_are_small)
{
	struct profile profile = { 0 };
	struct store *store = begin(&profile, (struct store_place){ 0 });

	add_deep_samples(&profile, 20000);
	end(store, &profile);
	printf("size %llu\n", size_of("p"));
	CHECK(size_of("p") < 120000);
}

TEST(size_follows_the_code_and_not_the_time)
{
	struct profile profile = { 0 };
	struct store *store = begin(&profile, (struct store_place){ 0 });
	u32 name = profile_string(&profile, "short");
	u32 event = profile_event(&profile, "cycles", 0, 1);
	u64 largest = 0;

	for (i32 pid = 1; pid < 100000; pid += 2) {
		u32 thread =
			profile_thread(&profile, &(struct thread_key){ pid, pid, name, name, 0 });

		profile_count(&profile, NONE, profile_context(&profile, thread, 0, event), 1, 1);
		if (pid % 2000 == 1) {
			CHECK(!store_write(store, &profile, STORE_APPEND, &err));
			largest = MAX(largest, size_of("p"));
			CHECK(store_fold_threads(store, &profile, is_even, NULL));
		}
	}
	CHECK(!store_write(store, &profile, STORE_APPEND, &err));
	CHECK(store_fold_threads(store, &profile, is_even, NULL));
	end(store, &profile);
	CHECK(largest < 100000 && size_of("p") < 500);
}
