/* The periods that are drawn, the ring, and the records in it. */

#include "core/source/perf/perf.h"
#include "core/source/perf/record.h"
#include "core/source/perf/ring.h"
#include "core/source/periods.h"
#include "tests/support/check.h"

TEST(a_pair_of_periods_has_the_mean_rate)
{
	struct random random = { test_random() };

	for (int round = 0; round < 20000; round++) {
		u64 mean = 10000 + (test_random() >> (24 + test_random() % 40)), pair[2];
		double rate;

		periods_draw_pair(&random, mean, round & 1, pair);
		rate = ((double)mean / (double)pair[0] + (double)mean / (double)pair[1]) / 2;
		CHECK(rate > 0.999 && rate < 1.001);
		CHECK(pair[0] < mean - mean / 50 && pair[1] > mean + mean / 50);
	}
}

TEST(clock_periods_keep_off_round_ones)
{
	static const u64 means[] = { 250000, 1000000, 4000000, 10000000 };
	struct random random = { test_random() };

	for (int round = 0; round < 20000; round++) {
		u64 pair[2];

		periods_draw_pair(&random, means[round % 4], true, pair);
		for (int i = 0; i < 2; i++)
			CHECK(pair[i] % 125000 >= 15000 && pair[i] % 125000 < 110000);
	}
}

TEST(the_shortest_period_stays_one)
{
	struct random random = { test_random() };
	u64 pair[2];

	periods_draw_pair(&random, 1, false, pair);
	CHECK(pair[0] == 1 && pair[1] == 1 && periods_draw_near(&random, 1) == 1);
}

TEST(records_come_whole_across_the_rings_end_and_the_wrap_of_its_positions)
{
	static struct perf_event_mmap_page control;
	static u8 data[256];
	struct ring ring = { &control, data, sizeof(data), UINT32_MAX - 1023 };
	u8 record[128], spare[128];

	for (int round = 0; round < 1000; round++) {
		u32 bytes = 8 * (u32)(1 + test_random() % 16), head = ring.tail + bytes;

		for (u32 i = 0; i < bytes; i++)
			data[(ring.tail + i) % sizeof(data)] = record[i] = (u8)test_random();
		control.data_head = head;
		CHECK_EQ(ring_head(&ring), head);
		CHECK(!memcmp(ring_record(&ring, bytes, spare), record, bytes));
		ring_release(&ring, bytes);
		CHECK_EQ(control.data_tail, head);
	}
}

static void put(u8 **at, u64 value, unsigned bytes, bool big_endian)
{
	for (unsigned i = 0; i < bytes; i++)
		*(*at)++ = (u8)(value >> 8 * (big_endian ? bytes - 1 - i : i));
}

static u32 make_sample(u64 *record, bool big_endian)
{
	/* time, period, a chain of 2, 32-bit registers, 2 of them, and 8 of 16 bytes of stack */
	static const u64 words[] = { 77, 500, 2, 0xa1, 0xa2, 1, 0xb1, 0xb2, 16, 0, 0, 8 };
	u8 *at = (u8 *)record;

	put(&at, PERF_RECORD_SAMPLE, 4, big_endian);
	put(&at, PERF_RECORD_MISC_KERNEL, 2, big_endian);
	put(&at, 24 + sizeof(words), 2, big_endian);
	put(&at, 0xffff0000c0001234, 8, big_endian);
	put(&at, 10, 4, big_endian);
	put(&at, 11, 4, big_endian);
	for (size_t i = 0; i < ARRAY_LEN(words); i++)
		put(&at, words[i], 8, big_endian);
	return 24 + sizeof(words);
}

TEST(a_sample_reads_alike_in_both_byte_orders_and_a_cut_one_fails)
{
	for (int big_endian = 0; big_endian < 2; big_endian++) {
		struct perf_layout layout = {
			.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				       PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN |
				       PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
			.register_mask = 0x180,
			.big_endian = big_endian,
		};
		struct perf_sample parsed;
		const struct sample *sample = &parsed.sample;
		u64 record[16];
		u32 bytes = make_sample(record, big_endian);

		CHECK_EQ(perf_record_time(&layout, record, bytes), 77);
		CHECK(perf_parse_sample(&layout, record, bytes, &parsed));
		CHECK(sample->in_kernel && sample->ip == 0xffff0000c0001234 &&
		      sample->weight == 500);
		CHECK(sample->pid == 10 && sample->tid == 11 && sample->cpu == NONE);
		CHECK(sample->chain_length == 2 && sample->chain[1] == 0xa2);
		CHECK(sample->is_32_bit && sample->registers[1] == 0xb2);
		CHECK(sample->stack_bytes == 8 && !sample->stack_is_partial);
		while (bytes--) {
			make_sample(record, big_endian);
			CHECK(!perf_parse_sample(&layout, record, bytes, &parsed));
		}
	}
}

static u64 mapped_offset;

struct tasks *__wrap_sink_tasks(struct sink *sink)
{
	(void)sink;
	return NULL;
}

void __wrap_tasks_map(struct tasks *tasks, const struct mapping_record *mapping)
{
	(void)tasks;
	mapped_offset = mapping->file_offset;
}

static u64 offset_taken_from(u32 type, i32 pid, u64 offset)
{
	struct perf_layout layout = { .big_endian = HOST_IS_BIG_ENDIAN };
	struct {
		struct perf_event_header header;
		i32 pid, tid;
		u64 start, length, offset;
		char rest[40]; /* zeros, so the path is empty in both kinds of record */
	} record = { { type, 0, sizeof(record) }, pid, pid, 0x8000, 0x1000, offset };

	CHECK(perf_apply_record(NULL, &layout, &record, sizeof(record), 0));
	return mapped_offset;
}

TEST(only_the_offsets_of_linux_2_6_32_are_taken_for_pages)
{
	CHECK_EQ(offset_taken_from(PERF_RECORD_MMAP, 7, 3), 0x3000);
	CHECK_EQ(offset_taken_from(PERF_RECORD_MMAP, 7, 0x3000), 0x3000);
	CHECK_EQ(offset_taken_from(PERF_RECORD_MMAP, -1, 0xc0008240), 0xc0008240); /* the kernel */
	CHECK_EQ(offset_taken_from(PERF_RECORD_MMAP2, 7, 0x80), 0x80); /* from perf inject --jit */
}

static u64 credit_after_a_turn(struct perf_support support)
{
	static struct machine machine;
	static struct plan plan;
	static struct source source = { .machine = &machine, .plan = &plan };
	static struct perf_source perf;
	struct descriptor used = { .fd = -1, .samples = 1000, .period = 1000000 };
	u64 credit;

	machine.perf = support;
	perf = (struct perf_source){ .source = &source, .stream_count = 1, .speedup = 1 };
	perf.streams[0] =
		(struct stream){ .planned.event.period = used.period, .lanes = 1, .redraws = true };
	CHECK_EQ(table_intern(&perf.descriptors, &used.key), 0);
	perf.descriptors.at[0] = used;
	perf_take_turn(&perf);
	CHECK_EQ(perf.descriptors.at[0].samples, 0);
	credit = perf.descriptors.at[0].credit;
	table_free(&perf.descriptors);
	return credit;
}

TEST(half_a_period_is_credited_only_where_a_new_period_discards_the_running_one)
{
	CHECK_EQ(credit_after_a_turn((struct perf_support){ .comm_exec = true }), 500000);
	CHECK_EQ(credit_after_a_turn((struct perf_support){ .user_stack = true }), 0); /* 3.10 */
}
