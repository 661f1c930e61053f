/* Generated code, with this process as the compiler: what truly ran is always among the names. */
#include "core/image/generated/generated.h"

#include <stdio.h>

#include "core/base/text.h"
#include "core/image/symbolizer.h"
#include "core/sys/clock.h"
#include "core/sys/file.h"
#include "core/sys/process.h"
#include "tests/support/check.h"

#define BASE 0x100000
#define SLOTS 200
#define SLOT_BYTES 16
#define SAMPLES 3000

struct trial {
	struct profile profile;
	struct generated_set set;
	struct generated *code;
	FILE *file;
	bool is_dump;
	u32 loads, holder[SLOTS];
	u32 taken, framed;
	struct {
		u64 address, time_ns;
		u32 truth, frame;
	} samples[SAMPLES];
};

static void write_record(struct trial *trial, u32 kind, const u64 *words, u32 count,
			 const char *name)
{
	u32 head[2] = { kind, (u32)(16 + 8 * count + strlen(name) + 1) };
	u64 now = sys_now();

	fwrite(head, sizeof(head), 1, trial->file);
	fwrite(&now, sizeof(now), 1, trial->file);
	fwrite(words, sizeof(*words), count, trial->file);
	fwrite(name, strlen(name) + 1, 1, trial->file);
}

static void list(struct trial *trial, u64 start, u64 size, u32 number)
{
	char name[16];

	TEXT_FORMAT(name, "<%u>", number);
	if (trial->is_dump)
		write_record(trial, 0, (u64[]){ 0, start, start, size, number }, 5, name);
	else
		fprintf(trial->file, "%llx %llx %s\n", start, size, name);
}

static void load(struct trial *trial, u32 first, u32 count)
{
	list(trial, BASE + (u64)first * SLOT_BYTES, (u64)count * SLOT_BYTES, ++trial->loads);
	CHECK(!fflush(trial->file));
	while (count--)
		trial->holder[first + count] = trial->loads;
}

static void begin(struct trial *trial, bool is_dump, char path[MAX_NAME_BYTES])
{
	static const u32 header[10] = { 0x4a695444, 1, sizeof(header) };

	trial->is_dump = is_dump;
	trial->set.profile = &trial->profile;
	trial->code = generated_new(&trial->set, sys_pid(), NULL, 0);
	if (is_dump)
		CHECK(!sys_realpath(".", path) && text_append(path, MAX_NAME_BYTES, "/jit-1.dump"));
	else
		text_format(path, MAX_NAME_BYTES, "/tmp/perf-%d.map", sys_pid());
	trial->file = fopen(path, "w");
	CHECK(trial->file);
	if (is_dump) {
		fwrite(header, sizeof(header), 1, trial->file);
		generated_use_dump(trial->code, path, 0);
	}
	load(trial, 0, SLOTS);
}

static void take_sample(struct trial *trial, u32 slot)
{
	sys_sleep(MICROSECOND); /* so that its time is no load's */
	trial->samples[trial->taken].address = BASE + (u64)slot * SLOT_BYTES;
	trial->samples[trial->taken].time_ns = sys_now();
	trial->samples[trial->taken++].truth = trial->holder[slot];
	sys_sleep(MICROSECOND);
}

static void drain(struct trial *trial)
{
	u32 image = profile_plain_image(&trial->profile, IMAGE_ANON, "[anon]");

	for (; trial->framed < trial->taken; trial->framed++)
		trial->samples[trial->framed].frame =
			generated_frame(trial->code, image, trial->samples[trial->framed].address,
					trial->samples[trial->framed].time_ns);
	generated_set_save_names(&trial->set, false);
}

/* Returns how many samples have the true name and no other. */
static u32 finish(struct trial *trial, const char *path)
{
	struct err err;
	struct symbolizer *symbolizer = symbolizer_new(NULL, &err);
	const struct frame_name *names;
	char truth[16];
	u32 exact = 0;

	drain(trial);
	generated_set_save_names(&trial->set, true);
	sys_unlink(AT_FDCWD, path, 0);
	names = symbolizer_name_frames(symbolizer, &trial->profile, &err);
	for (u32 i = 0; i < trial->taken; i++) {
		const char *name = symbolizer_text(symbolizer, names[trial->samples[i].frame].name);

		TEXT_FORMAT(truth, "<%u>", trial->samples[i].truth);
		if (!text_ends_with(name, "..."))
			CHECK_CONTAINS(name, truth);
		exact += !strcmp(name, truth);
	}
	fclose(trial->file);
	symbolizer_free(symbolizer);
	generated_set_free(&trial->set);
	profile_free(&trial->profile);
	return exact;
}

static u32 run_at_random(bool is_dump, bool overflows)
{
	static struct trial trial;
	char path[MAX_NAME_BYTES];

	begin(&trial, is_dump, path);
	while (trial.taken < SAMPLES) {
		u32 slot = (u32)(test_random() % (SLOTS - 3));

		if (test_random() % 30 == 0)
			load(&trial, slot, 1 + (u32)(test_random() % 3));
		for (u64 i = 0; overflows && trial.taken % 700 == 350 && i < 10000; i++)
			list(&trial, 2ULL * BASE + i, 1, 0);
		fflush(trial.file);
		take_sample(&trial, test_random() % 2 ? slot : (u32)(test_random() % SLOTS));
		if (test_random() % 40 == 0)
			drain(&trial);
	}
	return finish(&trial, path);
}

TEST(a_dump_tells_exactly_what_ran)
{
	CHECK_EQ(run_at_random(true, false), SAMPLES);
}

TEST(a_long_dump_is_never_wrong)
{
	CHECK(run_at_random(true, true) > SAMPLES * 9 / 10);
}

TEST(a_map_is_never_wrong)
{
	CHECK(run_at_random(false, false) > SAMPLES / 2);
}

TEST(a_long_map_is_never_wrong)
{
	CHECK(run_at_random(false, true) > SAMPLES / 2);
}

TEST(moved_code_keeps_its_name)
{
	static struct trial trial;
	char path[MAX_NAME_BYTES];

	begin(&trial, true, path);
	load(&trial, 3, 1);
	write_record(&trial, 1,
		     (u64[]){ 0, 0, BASE + 3 * SLOT_BYTES, BASE + 9 * SLOT_BYTES, SLOT_BYTES, 2 },
		     6, "");
	fflush(trial.file);
	trial.holder[9] = trial.holder[3];
	take_sample(&trial, 9);
	CHECK_EQ(finish(&trial, path), 1);
}
