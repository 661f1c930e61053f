/*
 * Adds the applet `fabricate`, which writes profiles whose every count is known. Its input is lines
 * of fields that are split by blanks and percent-encoded; support/fabricate.py writes them.
 *
 *	event NAME FLAGS PERIOD COVERED_NS
 *	run START_NS DURATION_NS HAS_STACKS CPUS
 *	boot ID BOOT_NS SERIES_NS
 *	command END CODE
 *	timeline FROM_NS TO_NS GRAIN_NS
 *	mark TIME_NS TEXT
 *	count EVENT PID TID CPU PROCESS THREAD SAMPLES WEIGHT [IMAGE SYMBOL]...
 *	timed TIME_NS, and then as count
 *	write PATH
 */

#include <stdio.h>
#include <stdlib.h>

#include "applets/applet.h"
#include "core/base/text.h"
#include "core/store/store.h"
#include "core/sys/file.h"

#define FUNCTION_BYTES 16

static char *next_text(void)
{
	char *field = strtok(NULL, " \n"), *to = field;

	for (const char *from = field; from && *from; from++) {
		char hex[3] = "";

		if (*from == '%') {
			memcpy(hex, from + 1, 2);
			from += 2;
		}
		*to++ = *hex ? (char)strtoul(hex, NULL, 16) : *from;
	}
	if (to)
		*to = 0;
	return field;
}

static u64 next_number(void)
{
	return strtoull(next_text(), NULL, 10);
}

/* Each symbol gets an offset of its own and a saved name, so no binary is needed. */
static u32 add_frame(struct profile *profile, const char *path, const char *symbol)
{
	enum image_kind kind = !strcmp(path, "[kernel]") ? IMAGE_KERNEL
			       : !strcmp(path, "[cut]")  ? IMAGE_CUT
							 : IMAGE_FILE;
	u32 image = profile_plain_image(profile, kind, path);
	u64 hash = 0, offset;

	for (const char *at = symbol; *at; at++)
		hash = (hash + (u8)*at) * 0x9e3779b97f4a7c15ULL;
	offset = (hash >> 20) * FUNCTION_BYTES;
	if (offset)
		profile_name(profile, image, offset, FUNCTION_BYTES, symbol, "");
	return profile_frame(profile, image, offset);
}

static struct record add_count(struct profile *profile)
{
	u32 event = (u32)next_number(), stack = NONE, cpu, context;
	struct thread_key thread = { .pid = (i32)next_number() };
	char program[256];
	u64 samples, weight;

	thread.tid = (i32)next_number();
	cpu = (u32)next_number();
	thread.process = profile_string(profile, next_text());
	thread.name = profile_string(profile, next_text());
	TEXT_FORMAT(program, "/bin/%s", profile_text(profile, thread.process));
	thread.program = profile_string(profile, program);
	samples = next_number();
	weight = next_number();
	for (const char *image; (image = next_text());)
		stack = profile_stack(profile, stack, add_frame(profile, image, next_text()));
	context = profile_context(profile, profile_thread(profile, &thread), cpu, event);
	profile_count(profile, stack, context, samples, weight);
	return (struct record){ 0, weight, stack, context, (u32)samples };
}

static void add_timed(struct profile *profile)
{
	struct record *record = vec_push(&profile->timeline.records);
	u64 time = next_number();

	*record = add_count(profile);
	record->time_ns = time;
}

static void add_mark(struct profile *profile)
{
	struct timeline_mark *mark = vec_push(&profile->timeline.marks);

	mark->time_ns = next_number();
	mark->text = profile_string(profile, next_text());
}

static void set_timeline(struct profile *profile)
{
	profile->timeline.from_ns = next_number();
	profile->timeline.to_ns = next_number();
	profile->run.time_grain_ns = next_number();
}

static void set_boot(struct profile *profile)
{
	TEXT_COPY(profile->run.boot_id, next_text());
	profile->run.boot_ns = next_number();
	profile->run.series_ns = next_number();
}

static void set_command(struct profile *profile)
{
	profile->run.command_end = (u8)next_number();
	profile->run.command_code = (u8)next_number();
}

static void add_event(struct profile *profile)
{
	const char *name = next_text();
	u32 flags = (u32)next_number(), id = profile_event(profile, name, flags, next_number());

	profile->events.at[id].covered_ns = next_number();
}

static void set_run(struct profile *profile)
{
	profile->run.start_ns = next_number();
	profile->run.duration_ns = next_number();
	profile->run.has_stacks = next_number();
	for (u32 cpus = (u32)next_number(); cpus--; profile->run.system_wide = true)
		profile_cpu(profile, cpus)->covered_ns = profile->run.duration_ns;
}

static int write_profile(struct profile *profile, struct err *err)
{
	int rc = store_save(profile, next_text(), -1, err);

	profile_free(profile);
	return rc;
}

static int run_fabricate(void *request, char **operands, struct err *err)
{
	struct profile profile = { 0 };
	char *line = NULL;
	size_t room = 0;
	int rc = 0;

	(void)request;
	(void)operands;
	while (!rc && getline(&line, &room, stdin) > 0) {
		const char *verb = strtok(line, " \n");

		if (!strcmp(verb, "event"))
			add_event(&profile);
		else if (!strcmp(verb, "run"))
			set_run(&profile);
		else if (!strcmp(verb, "count"))
			add_count(&profile);
		else if (!strcmp(verb, "timed"))
			add_timed(&profile);
		else if (!strcmp(verb, "mark"))
			add_mark(&profile);
		else if (!strcmp(verb, "timeline"))
			set_timeline(&profile);
		else if (!strcmp(verb, "boot"))
			set_boot(&profile);
		else if (!strcmp(verb, "command"))
			set_command(&profile);
		else
			rc = write_profile(&profile, err);
	}
	free(line);
	return rc;
}

APPLET(fabricate, .name = "fabricate", .summary = "", .usage = "", .example = "",
       .request_bytes = 1, .run = run_fabricate);
