//kconfig: config APPLET_IMPORT
//kconfig:	bool "import: turn a perf.data file into a profile"
//kconfig:	default SET_FULL

#include <limits.h>

#include "applets/applet.h"
#include "core/base/headroom.h"
#include "core/base/text.h"
#include "core/collect/request.h"
#include "core/source/import/perf_data.h"
#include "core/sys/file.h"

struct import_request {
	const char *input, *output, *timeline;
	word_list symfs;
};

static bool is_same_file(int fd, const char *path)
{
	struct stat input, output;

	return !sys_fstat(fd, &input) && !sys_stat(AT_FDCWD, path, &output, 0) &&
	       input.st_dev == output.st_dev && input.st_ino == output.st_ino;
}

static int convert(int fd, const char *input, const struct import_request *request, struct err *err)
{
	const char *output = request->output;
	struct store_place place = { .dir = AT_FDCWD,
				     .name = output,
				     .stream_fd = STDOUT_FILENO,
				     .max_bytes = MAX_PROFILE_BYTES };
	struct segment segment = { 0 };
	struct profile *profile = &segment.profile;
	bool failed = request_read_timeline(request->timeline, &place.timeline_bytes, err) ||
		      segment_place(&segment, &place, err) ||
		      perf_data_import(&segment, fd, input, &request->symfs, err) ||
		      segment_close(&segment, SEGMENT_FINISH, NULL, err);

	if (!failed) {
		char word[PATH_MAX] = "";

		text_append_word(word, sizeof(word), strcmp(output, "-") ? output : "FILE");
		applet_show_findings(&profile->findings);
		applet_say("opbox: %llu sample%s, %llu lost, verdict %s; next: opbox report -i %s",
			   profile->samples, plural(profile->samples), profile->run.lost,
			   findings_verdict(&profile->findings), word);
	}
	segment_free(&segment);
	return failed ? -1 : EXIT_DONE;
}

static int run_import(void *parsed, char **operands, struct err *err)
{
	const struct import_request *request = parsed;
	const char *input = request->input ? request->input : *operands++;
	const char *output = request->output;
	bool piped = input && !strcmp(input, "-");
	int fd, status;

	if (!input || *operands || !output)
		return err_usage(err, "give one recording and a file to write, as in: "
				      "opbox import perf.data -o run.opbox");
	if (!strcmp(output, "-") && sys_is_terminal(STDOUT_FILENO))
		return err_usage(err, "a profile is binary and this is a terminal; redirect it");
	fd = piped ? STDIN_FILENO : sys_open(AT_FDCWD, input, O_RDONLY, 0);
	if (fd < 0)
		return err_sys(err, fd, "open %s", input);
	headroom_keep();
	if (is_same_file(fd, output))
		status = err_usage(err, "%s is the recording itself; give -o another name", output);
	else
		status = convert(fd, piped ? "standard input" : input, request, err);
	if (!piped)
		sys_close(fd);
	return status;
}

static const struct option import_options[] = {
	OPTION(TEXT, 'i', "input", struct import_request, input, "FILE",
	       "the recording, as perf takes it"),
	OPTION(TEXT, 'o', "output", struct import_request, output, "FILE",
	       "the profile to write; - streams it"),
	OPTION(LIST, 0, "symfs", struct import_request, symfs, "DIR",
	       "binaries to unwind --call-graph dwarf with"),
	OPTION(TEXT, 0, "timeline", struct import_request, timeline, "SIZE",
	       "times to keep (default 1M; 0: none)"),
	OPTIONS_END,
};

APPLET(import, .name = "import", .summary = "Make a profile from perf's or simpleperf's perf.data.",
       .usage = "FILE -o FILE",
       .example = "opbox import perf.data -o run.opbox\n"
		  "perf record -o - ./app | opbox import - -o run.opbox",
       .options = import_options, .style = OPTIONS_WITH_OPERANDS,
       .request_bytes = sizeof(struct import_request), .run = run_import);
