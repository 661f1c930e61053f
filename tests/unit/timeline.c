/* Segments and their timelines, from records to the file and back. */

#include "core/base/file.h"
#include "core/store/read.h"
#include "core/store/segment.h"
#include "core/store/times.h"
#include "core/sys/clock.h"
#include "core/sys/file.h"
#include "tests/support/check.h"
#include "tests/support/profiles.h"

static struct err err;
static struct segment segment;
static bool disk_is_full;
static u64 monotonic = 50 * SECOND, slept, wall_ahead = 1000 * SECOND;

/* What the segment was given, in order of time. */
struct given {
	u64 time_ns, digest;
	i32 tid;
};
static VEC(struct given) given;

long __real_sys_write(int fd, const void *from, size_t bytes);
long __wrap_sys_write(int fd, const void *from, size_t bytes);
long __wrap_sys_write(int fd, const void *from, size_t bytes)
{
	return disk_is_full && test_random() % 2 ? -ENOSPC : __real_sys_write(fd, from, bytes);
}

int __wrap_sys_fsync(int fd);
int __wrap_sys_fsync(int fd)
{
	return fd < 0 ? -EBADF : 0;
}

u64 __wrap_sys_clock(clockid_t clock);
u64 __wrap_sys_clock(clockid_t clock)
{
	if (clock == CLOCK_MONOTONIC)
		return monotonic;
	return monotonic + slept + (clock == CLOCK_REALTIME ? wall_ahead : 0);
}

static void begin(u64 timeline_bytes, u64 max_bytes)
{
	struct store_place place = { AT_FDCWD, "p", .max_bytes = max_bytes,
				     .timeline_bytes = timeline_bytes };

	segment_free(&segment);
	memset(&segment, 0, sizeof(segment));
	given.len = 0;
	CHECK(!segment_place(&segment, &place, &err) && !segment_begin(&segment, monotonic, &err));
}

static void pass(u64 ns)
{
	monotonic += ns;
	segment.profile.run.duration_ns += ns;
}

static i32 tid_of(const struct profile *profile, const struct record *record)
{
	return profile->threads.at[profile->contexts.at[record->context].key.thread].key.tid;
}

static void add(struct record record, u64 late_ns)
{
	*vec_push(&given) = (struct given){ profile_run_length_ns(&segment.profile.run) - late_ns,
					    record_digest(&segment.profile, &record),
					    tid_of(&segment.profile, &record) };
	record.time_ns = monotonic - late_ns;
	segment_add(&segment, &record);
}

/* In pairs of which the second may be the older, as from two CPUs. */
static void add_random(u32 pairs, u32 variety)
{
	while (pairs--) {
		struct record first = random_record(&segment.profile, variety);
		struct record second = random_record(&segment.profile, variety);
		bool swapped = test_random() % 8 == 0;

		second.samples += test_random() % 16 == 0 ? 5 : 0;
		pass(TIME_UNIT_NS * (2 + test_random() % 300));
		add(first, swapped ? 0 : TIME_UNIT_NS);
		add(second, swapped ? TIME_UNIT_NS : 0);
		if (swapped) {
			struct given *last = &given.at[given.len - 1], older = *last;

			*last = last[-1];
			last[-1] = older;
		}
	}
	pass(TIME_UNIT_NS);
}

static void finish(void)
{
	if (segment_close(&segment, SEGMENT_FINISH, NULL, &err))
		FAIL("%s", err.text);
}

static struct profile *read_back(const char *path)
{
	static struct profile read;

	profile_free(&read);
	if (store_read_timed(&read, path, &err))
		FAIL("%s", err.text);
	return &read;
}

static u64 bytes_of_times(void)
{
	struct file_point at = { .offset = HEADER_BYTES };
	int fd = open("p", O_RDONLY);
	byte_buffer chunk = { 0 };
	u64 bytes = 0;

	CHECK(!sys_seek(fd, at.offset));
	while (chunk_read(fd, &chunk, &at) == CHUNK_READ)
		bytes += chunk.at[0] == CHUNK_TIMES ? chunk.len + CHUNK_CRC_BYTES : 0;
	vec_free(&chunk);
	close(fd);
	return bytes;
}

static u64 given_digest(u64 from_ns, u64 to_ns)
{
	u64 sum = 0;

	vec_each(&given, each)
		sum += each->time_ns >= from_ns && each->time_ns < to_ns ? each->digest : 0;
	return sum;
}

/* The records are just those given within the span, which begins `shift` into the run. */
static void check_records(const struct profile *read, u64 shift)
{
	const struct timeline *timeline = &read->timeline;
	u32 next = 0;

	vec_each(&given, each) {
		const struct record *record =
			next < timeline->records.len ? &timeline->records.at[next] : NULL;

		if (each->time_ns < shift + timeline->from_ns)
			continue;
		if (next == timeline->records.len) {
			CHECK(each->time_ns >= shift + timeline->to_ns);
			return;
		}
		CHECK_EQ(record->time_ns + shift, each->time_ns);
		CHECK_EQ(record_digest(read, record), each->digest);
		CHECK_EQ(tid_of(read, record), each->tid);
		next++;
	}
	CHECK_EQ(next, timeline->records.len);
}

static bool is_even(void *user, i32 tid)
{
	(void)user;
	return tid % 2 == 0;
}

static void live_at_random(u64 limit, bool with_trouble)
{
	begin(limit, 0);
	for (u32 step = 0; step < 30; step++) {
		add_random((u32)(test_random() % 60), test_random() % 2 ? 3 : 40);
		disk_is_full = with_trouble && test_random() % 4 == 0;
		if (segment_write(&segment, STORE_APPEND, &err)) {
			CHECK_EQ(err.code, -ENOSPC);
		} else if (test_random() % 5 == 0) {
			CHECK(store_fold_threads(segment.store, &segment.profile, is_even, NULL));
		} else if (test_random() % 9 == 0) {
			CHECK(!segment_close(&segment, SEGMENT_SPILL, NULL, &err) || disk_is_full);
		}
		disk_is_full = false;
		CHECK(bytes_of_times() <= limit);
		if (step % 5)
			continue;
		check_records(read_back("p"), 0);
		if (!with_trouble)
			CHECK_EQ(read_back("p")->timeline.to_ns, segment.profile.run.duration_ns);
	}
	finish();
}

TEST(any_history_keeps_the_newest_times)
{
	for (u32 round = 0; round < 8; round++) {
		u64 limit = round < 6 ? 2048ULL << round / 2 : 1 << 20;
		const struct profile *read;

		live_at_random(limit, round % 2);
		read = read_back("p");
		CHECK_EQ(profile_digest(read), given_digest(0, ~0ULL));
		check_records(read, 0);
		CHECK_EQ(read->timeline.to_ns, read->run.duration_ns);
		CHECK(bytes_of_times() <= limit);
		if (round % 2 == 0)
			CHECK(!read->timeline.from_ns || bytes_of_times() > limit / 2);
		CHECK_EQ(read->timeline.from_ns == 0, round >= 6);
	}
}

TEST(any_span_holds_its_samples_and_can_be_saved)
{
	live_at_random(12 << 10, false);
	for (u32 round = 0; round < 24; round++) {
		struct profile *read = read_back("p");
		u64 units = read->run.duration_ns / TIME_UNIT_NS, start = read->run.start_ns;
		u64 from = test_random() % units, to = from + 1 + test_random() % (units - from);
		struct time_span span = { from * TIME_UNIT_NS, to * TIME_UNIT_NS }, asked = span;
		u64 timed_from = read->timeline.from_ns;

		CHECK(timed_from && profile_select_span(read, &span));
		CHECK_EQ(span.from_ns, asked.from_ns < timed_from ? 0 : asked.from_ns);
		CHECK_EQ(span.to_ns, MAX(asked.to_ns, timed_from));
		CHECK(!store_save(read, "part", -1, &err));
		read = read_back("part");
		CHECK_EQ(profile_digest(read), given_digest(span.from_ns, span.to_ns));
		CHECK_EQ(read->run.start_ns, start + span.from_ns);
		CHECK_EQ(read->run.duration_ns, span.to_ns - span.from_ns);
		if (span.to_ns > timed_from) {
			CHECK_EQ(span.from_ns + read->timeline.from_ns,
				 MAX(span.from_ns, timed_from));
			check_records(read, span.from_ns);
		}
	}
}

TEST(a_cut_or_flip_never_gives_a_wrong_time)
{
	static u8 bytes[1 << 14];
	int fd;
	long count;

	begin(4096, 0);
	for (u32 i = 0; i < 3; i++) {
		add_random(6, 2);
		CHECK(segment_mark(&segment, monotonic, "mark"));
		CHECK(!segment_write(&segment, STORE_APPEND, &err));
	}
	fd = open("p", O_RDONLY);
	count = file_read_all(fd, bytes, sizeof(bytes));
	close(fd);
	for (long at = 0; at < 2 * count; at++) {
		u8 flip = at % 2 ? (u8)(1U << test_random() % 8) : 0;
		struct profile read = { 0 };

		bytes[at / 2] ^= flip;
		fd = open("x", O_WRONLY | O_CREAT | O_TRUNC, 0600);
		CHECK(!file_write_all(fd, bytes, (size_t)(flip ? count : at / 2)));
		close(fd);
		bytes[at / 2] ^= flip;
		if (!store_read_timed(&read, "x", &err)) {
			CHECK(findings_worst(&read.findings) > SEVERITY_NOTE);
			check_records(&read, 0);
		}
		profile_free(&read);
	}
}

TEST(times_go_on_through_a_suspend_and_follow_the_wall_clock)
{
	const struct profile *read;
	u64 start = monotonic + wall_ahead, before;

	begin(1 << 20, 0);
	add_random(20, 3);
	before = segment.profile.run.duration_ns;
	slept += 3600 * SECOND;
	segment_follow_clocks(&segment);
	CHECK(segment_mark(&segment, monotonic, "awake"));
	add_random(20, 3);
	CHECK(!segment_write(&segment, STORE_APPEND, &err));
	CHECK_EQ(read_back("p")->run.start_ns, start);
	wall_ahead += 1700000000 * SECOND;
	segment_follow_clocks(&segment);
	add_random(20, 3);
	finish();
	read = read_back("p");
	CHECK_EQ(read->run.start_ns, start + 1700000000 * SECOND);
	CHECK_EQ(profile_run_end_ns(&read->run), monotonic + slept + wall_ahead);
	CHECK_EQ(read->run.paused_ns, 3600 * SECOND);
	CHECK_EQ(read->timeline.marks.len, 1);
	CHECK_EQ(read->timeline.marks.at[0].time_ns, before + 3600 * SECOND);
	CHECK_STR(profile_text(read, read->timeline.marks.at[0].text), "awake");
	CHECK_EQ(read->timeline.records.len, 120);
	check_records(read, 0);
}

static struct record steady_record(i32 pid, u32 cpu, u64 offset)
{
	struct profile *profile = &segment.profile;
	u32 image = profile_plain_image(profile, IMAGE_KERNEL, "[kernel]");
	u32 thread = profile_thread(profile, &(struct thread_key){ pid, pid });

	return (struct record){
		.weight = MILLISECOND,
		.stack = profile_stack(profile, NONE, profile_frame(profile, image, offset)),
		.context = profile_context(profile, thread, cpu,
					   profile_event(profile, "cpu-clock", EVENT_CPU_TIME, 1)),
		.samples = 1,
	};
}

TEST(a_sample_takes_three_bytes_also_on_four_cpus)
{
	begin(1 << 20, 0);
	for (u32 i = 0; i < 20000; i++) {
		pass(MILLISECOND / 4);
		add(steady_record((i32)i % 4 + 1, i % 4, test_random() % 1000), 0);
	}
	finish();
	CHECK(bytes_of_times() < 3.05 * 20000);
}

TEST(an_idle_device_hardly_fills_its_timeline)
{
	const struct timeline *timeline;
	u64 samples = 0;

	begin(1 << 20, 0);
	for (u32 i = 0; i < 40000; i++) {
		pass(MILLISECOND / 4);
		add(i == 20001 ? steady_record(0, 1, 77) : steady_record(0, i % 4, 0), 0);
	}
	finish();
	CHECK(bytes_of_times() < 40000 / 5);
	timeline = &read_back("p")->timeline;
	vec_each(&timeline->records, record) {
		samples += record->samples;
		CHECK_EQ(record->weight, record->samples * MILLISECOND);
		if (record->stack)
			CHECK_EQ(record->time_ns, given.at[20001].time_ns);
	}
	CHECK_EQ(samples, 40000);
}

static u64 samples_that_fit(u64 timeline_bytes)
{
	const struct profile *read;
	struct stat st;

	begin(timeline_bytes, 32 << 10);
	while (!segment_is_full(&segment))
		add_random(1, 1000);
	add_random(50, 1000);
	finish();
	CHECK(!stat("p", &st) && st.st_size <= 32 << 10 && st.st_size > 20 << 10);
	read = read_back("p");
	CHECK(read->samples == segment.profile.samples && !read->run.lost);
	CHECK_EQ(read->run.duration_ns, segment.profile.run.duration_ns);
	CHECK(read->run.duration_ns < given.at[given.len - 100].time_ns);
	CHECK(finding_of(&read->findings, FINDING_DISK_FULL));
	CHECK(!finding_of(&read->findings, FINDING_UNCLEAN_STOP));
	return read->samples;
}

TEST(a_full_file_keeps_what_fits_and_times_give_way)
{
	u64 without = samples_that_fit(0);

	CHECK(samples_that_fit(1 << 20) > without * 9 / 10);
}

TEST(only_lasting_findings_reach_the_next_file)
{
	struct findings *findings = &segment.profile.findings;
	const struct profile *read;
	u64 ended_ns;

	begin(4096, 0);
	finding_set(findings, FINDING_NO_PMU, SEVERITY_NOTE, "", "always");
	segment_keep_finding(&segment, FINDING_NO_PMU);
	finding_set(findings, FINDING_THROTTLED, SEVERITY_WARNING, "", "once");
	add_random(5, 3);
	segment_lose(&segment, 0, 7);
	ended_ns = profile_run_end_ns(&segment.profile.run);
	CHECK(!segment_close(&segment, SEGMENT_FINISH,
			     &(struct store_place){ AT_FDCWD, "p", .keep_as = "old" }, &err));
	finish();
	CHECK_STR(findings_verdict(&read_back("old")->findings), "degraded");
	read = read_back("p");
	CHECK(read->findings.list.len == 1 && finding_of(&read->findings, FINDING_NO_PMU));
	CHECK(!read->samples && !read->run.lost && !read->timeline.records.len);
	CHECK_EQ(read->run.start_ns, ended_ns);
	CHECK(read->run.series_ns && read->run.series_ns < read->run.boot_ns);
}

TEST(a_copy_elsewhere_has_what_the_file_lacks)
{
	begin(1 << 20, 0);
	add_random(30, 9);
	CHECK(!segment_close(&segment, SEGMENT_SPILL, NULL, &err));
	add_random(30, 9);
	CHECK(!segment_save_as(&segment, "copy", &err));
	CHECK_EQ(profile_digest(read_back("copy")), given_digest(0, ~0ULL));
	CHECK_EQ(read_back("copy")->timeline.records.len, 120);
	add_random(30, 9);
	CHECK(!segment_write(&segment, STORE_APPEND, &err));
	CHECK_EQ(profile_digest(read_back("p")), given_digest(0, ~0ULL));
	CHECK_EQ(read_back("p")->timeline.records.len, 180);
}
