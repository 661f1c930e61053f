/*
 * Adds two applets, so that names and layouts can be tested with no sampling:
 *
 *	name-offsets FILE OFFSET...  prints as JSON what each offset of a binary or of [kernel] is called
 *	set-settings PROFILE TEXT    makes a profile look recorded with those settings
 */
#include <stdlib.h>

#include "applets/applet.h"
#include "core/base/text.h"
#include "core/image/image.h"
#include "core/image/symbolizer.h"
#include "core/store/store.h"
#include "core/sys/file.h"
#include "core/sys/process.h"

struct request {
	word_list symfs;
	const char *output;
};

static const struct option options[] = {
	OPTION(LIST, 0, "symfs", struct request, symfs, "DIR", ""),
	OPTION(TEXT, 'o', "output", struct request, output, "FILE", ""),
	OPTIONS_END,
};

static int write_profile(struct profile *profile, const char *path, struct err *err)
{
	struct store_place place = { .dir = AT_FDCWD, .name = path, .max_bytes = 1U << 30 };
	struct store *store = store_create(&place, err);
	bool failed = !store || store_commit(store, profile, err) ||
		      store_write(store, profile, STORE_FINISH, err);

	store_close(store);
	return failed ? -1 : 0;
}

/* Each offset is one sample of a process that runs the file. */
static void add_samples(struct profile *profile, const char *path, char **offsets)
{
	struct image_set *images = image_set_new(profile, false);
	struct mapping_record mapping = { .pid = sys_pid(), .path = path };
	u32 name = profile_string(profile, path_base(path));
	struct thread_key thread = { 10, 10, name, name, profile_string(profile, path) };
	u32 event = profile_event(profile, "cpu-clock", EVENT_CPU_TIME, 1000000);
	u32 context = profile_context(profile, profile_thread(profile, &thread), 0, event);
	u64 bias;
	u32 image = strcmp(path, "[kernel]")
			    ? image_id(image_get(images, &mapping, &bias), mapping.pid)
			    : image_kernel_id(images);

	for (; *offsets; offsets++) {
		u32 frame = profile_frame(profile, image, strtoull(*offsets, NULL, 0));

		profile_count(profile, profile_stack(profile, NONE, frame), context, 1, 1000000);
	}
	image_set_free(images);
}

static void write_name(struct json *json, struct symbolizer *symbolizer, struct frame_name name)
{
	struct source_line lines[16];
	u32 count = ENABLED(FEATURE_LINES)
			    ? symbolizer_lines(symbolizer, name.binary, name.address, lines, 16)
			    : 0;

	json_open(json, NULL, '{');
	json_text(json, "name", symbolizer_text(symbolizer, name.name));
	json_text(json, "demangled",
		  symbolizer_text(symbolizer, symbolizer_demangle(symbolizer, name.name, true)));
	json_integer(json, "address", (i64)name.address);
	json_integer(json, "start", (i64)name.start);
	json_integer(json, "size", (i64)name.size);
	json_open(json, "lines", '[');
	for (u32 i = 0; i < count; i++) {
		json_open(json, NULL, '[');
		json_text(json, NULL, symbolizer_text(symbolizer, lines[i].function));
		json_text(json, NULL, symbolizer_text(symbolizer, lines[i].file));
		json_integer(json, NULL, lines[i].line);
		json_close(json, ']');
	}
	json_close(json, ']');
	json_close(json, '}');
}

static int name_offsets(void *untyped, char **operands, struct err *err)
{
	const struct request *request = untyped;
	struct symbolizer *symbolizer = symbolizer_new(&request->symfs, err);
	struct json json = { .out = &standard_output };
	struct profile profile = { 0 };
	const struct frame_name *names;
	int rc = 0;

	TEXT_COPY(profile.run.kernel, "2.6.32");
	add_samples(&profile, operands[0], operands + 1);
	if (request->output)
		rc = write_profile(&profile, request->output, err);
	names = symbolizer_name_frames(symbolizer, &profile, err);
	json_open(&json, NULL, '[');
	for (u32 id = 0; id < profile.frames.len; id++)
		write_name(&json, symbolizer, names[id]);
	json_close(&json, ']');
	symbolizer_free(symbolizer);
	profile_free(&profile);
	return rc;
}

static int set_settings(void *request, char **operands, struct err *err)
{
	struct profile profile = { 0 };
	int rc = store_read(&profile, operands[0], err);

	(void)request;
	TEXT_COPY(profile.run.settings, operands[1]);
	TEXT_COPY(profile.run.cpu, "Cortex-A9");
	TEXT_COPY(profile.run.isa, "armv7l");
	profile.run.cpu_mhz = 1000;
	if (!rc)
		rc = write_profile(&profile, operands[0], err);
	profile_free(&profile);
	return rc;
}

APPLET(name_offsets, .name = "name-offsets", .summary = "", .usage = "", .example = "",
       .options = options, .style = OPTIONS_WITH_OPERANDS, .request_bytes = sizeof(struct request),
       .run = name_offsets);
APPLET(set_settings, .name = "set-settings", .summary = "", .usage = "", .example = "",
       .options = options, .style = OPTIONS_THEN_COMMAND, .request_bytes = sizeof(struct request),
       .run = set_settings);
