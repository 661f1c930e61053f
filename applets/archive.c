//kconfig: config APPLET_ARCHIVE
//kconfig:	bool "archive: gather a profile and its binaries"
//kconfig:	default SET_FULL
//kconfig:	select FEATURE_DEBUG_FILES
#include "core/report/archive.h"

#include <limits.h>

#include "applets/applet.h"
#include "applets/reading.h"
#include "core/base/text.h"
#include "core/report/catalog.h"
#include "core/session/session.h"

struct archive_request {
	struct reading reading;
	const char *output;
};

static const struct option archive_options[] = {
	OPTION(TEXT, 'o', "output", struct archive_request, output, "DIR", "directory to fill"),
	OPTION(LIST, 'i', "input", struct archive_request, reading.inputs, "FILE",
	       "profile to archive; may be repeated"),
	OPTION(LIST, 0, "symfs", struct archive_request, reading.symfs, "DIR",
	       "look for binaries and debug files here first"),
	OPTION(TEXT, 0, "session-dir", struct archive_request, reading.session_dir, "DIR",
	       "archive this session's profile"),
	OPTIONS_END,
};

static int add_numbered(struct archive *archive, const char *path, u32 index, struct err *err)
{
	char name[32] = "profile";

	if (index)
		TEXT_APPEND(name, ".%u", index + 1);
	return archive_add_profile(archive, path, name, err);
}

/* A session that rotates gives all files of its run, as it does to a report. */
static int add_session(struct archive *archive, const char *session_dir, struct err *err)
{
	char path[PATH_MAX], newer[PATH_MAX];
	struct catalog catalog = { 0 };
	struct findings told_already = { 0 };
	int rc = session_find_profile(session_dir, path, newer, err);

	if (rc || !ENABLED(FEATURE_REPORT_SPAN))
		return rc || add_numbered(archive, path, 0, err);
	rc = catalog_add_session(&catalog, session_dir, path, false, &told_already, err);
	for (u32 i = 0; !rc && i < catalog.entries.len; i++)
		rc = add_numbered(archive, catalog.entries.at[i].path, i, err);
	catalog_free(&catalog);
	findings_free(&told_already);
	return rc;
}

static int add_profiles(struct archive *archive, const struct reading *reading, struct err *err)
{
	if (!reading->inputs.len)
		return add_session(archive, reading->session_dir, err);
	for (u32 i = 0; i < reading->inputs.len; i++)
		if (add_numbered(archive, reading->inputs.at[i], i, err))
			return -1;
	return 0;
}

static int archive_run(void *untyped, char **operands, struct err *err)
{
	struct archive_request *request = untyped;
	struct archive archive = { .path = request->output };
	struct report report = { .fields = ARCHIVE_FIELDS, .keep_mangled = true };
	int status = -1;

	(void)operands;
	request->reading.with_series = true;
	if (!request->output || !request->output[0])
		return err_usage(err, "no directory to fill; name one with -o DIR");
	vec_each(&request->reading.inputs, input)
		if (!strcmp(*input, "-"))
			return err_usage(err,
					 "a stream cannot be archived; save it to a file first");
	if (reading_load(&request->reading, &report, err) != NONE &&
	    !archive_add_binaries(&archive, &report, err) &&
	    !add_profiles(&archive, &request->reading, err) &&
	    !archive_write(&archive, report.symbolizer, err)) {
		char word[PATH_MAX] = "";

		text_append_word(word, sizeof(word), archive.path);
		reading_tell(&request->reading, &report);
		applet_say("Archived it with %u binaries, %llu KiB in all. To read it anywhere:",
			   archive.binaries, (archive.bytes + 1023) / 1024);
		applet_say("  opbox report -i %s", word);
		status = EXIT_DONE;
	}
	archive_free(&archive);
	reading_close(&report);
	return status;
}

APPLET(archive, .name = "archive",
       .summary = "Gather a profile and its binaries for another machine",
       .usage = "-o DIR [OPTIONS]", .example = "opbox archive -o run1\nopbox report -i run1",
       .options = archive_options, .request_bytes = sizeof(struct archive_request),
       .run = archive_run);
