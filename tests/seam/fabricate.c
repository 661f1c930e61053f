/*
 * Adds the applet `fabricate`, which writes profiles whose every count is known. Its input is lines
 * of fields that are split by blanks and percent-encoded; support/fabricate.py writes them.
 *
 *	event NAME FLAGS PERIOD COVERED_NS
 *	run START_NS DURATION_NS HAS_STACKS CPUS
 *	count EVENT PID TID CPU PROCESS THREAD SAMPLES WEIGHT [IMAGE SYMBOL]...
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

static void add_count(struct profile *profile)
{
	u32 event = (u32)next_number(), stack = NONE, cpu;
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
	profile_count(profile, stack,
		      profile_context(profile, profile_thread(profile, &thread), cpu, event),
		      samples, weight);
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
	struct store_place place = { .dir = AT_FDCWD, .name = next_text(), .max_bytes = 1U << 30 };
	struct store *store = store_create(&place, err);
	bool failed = !store || store_commit(store, profile, err) ||
		      store_write(store, profile, STORE_FINISH, err);

	store_close(store);
	profile_free(profile);
	return failed ? -1 : 0;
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
		else
			rc = write_profile(&profile, err);
	}
	free(line);
	return rc;
}

APPLET(fabricate, .name = "fabricate", .summary = "", .usage = "", .example = "",
       .request_bytes = 1, .run = run_fabricate);
