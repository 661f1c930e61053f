//kconfig: config APPLET_OPARCHIVE
//kconfig:	bool "oparchive: gather an OProfile session and its binaries"
//kconfig:	default SET_FULL
//kconfig:	select FEATURE_OPROFILE_SPEC
//kconfig:	select FEATURE_DEBUG_FILES
#include <limits.h>

#include "applets/oprofile/common.h"
#include "applets/oprofile/spec.h"
#include "core/base/text.h"
#include "core/report/archive.h"

struct oparchive_request {
	struct op_spec spec;
	const char *output;
	bool list, exclude_dependent;
};

#define ROW(kind, letter, name, field, value, help)                                                \
	OPTION(kind, letter, name, struct oparchive_request, field, value, help)

static const struct option oparchive_options[] = {
	ROW(TEXT, 'o', "output-directory", output, "DIR", "directory to fill"),
	ROW(FLAG, 'l', "list-files", list, "", "print the paths, and copy nothing"),
	ROW(FLAG, 'x', "exclude-dependent", exclude_dependent, "", "leave out libraries"),
	OPTIONS_OF(op_spec_options, struct oparchive_request, spec),
	OPTIONS_END,
};

static void list_files(const struct archive *archive)
{
	vec_each(&archive->files, file) {
		out_name(&standard_output, strings_get(&archive->paths, file->from));
		out_char(&standard_output, '\n');
	}
}

/* A profile is SESSION/FILE, and keeps those two names wherever it came from. */
static int add_sessions(struct archive *archive, const struct op_spec *spec, struct err *err)
{
	char session[PATH_MAX], to[PATH_MAX];

	vec_each(&spec->files, path) {
		size_t length = (size_t)(path_base(*path) - *path);

		while (length && (*path)[length - 1] == '/')
			length--;
		TEXT_FORMAT(session, "%.*s", (int)length, *path);
		TEXT_FORMAT(to, OPCONTROL_SESSION_DIR "/samples/%s/%s", path_base(session),
			    path_base(*path));
		if (archive_add_profile(archive, *path, to, err))
			return -1;
	}
	return 0;
}

static int oparchive_run(void *untyped, char **operands, struct err *err)
{
	struct oparchive_request *request = untyped;
	struct report report = { .fields = ARCHIVE_FIELDS, .keep_mangled = true };
	struct archive archive = { .path = request->output,
				   .programs_only = request->exclude_dependent };
	int status;

	if (request->spec.version)
		return op_write_version("oparchive");
	if (!request->list && (!request->output || !request->output[0]))
		return err_usage(err, "Requires --output-directory option; name one with -o DIR");
	status = op_spec_parse(&request->spec, operands, err);
	if (!status && request->spec.compares)
		status =
			err_usage(err, "a comparison cannot be archived; give session:A,B instead");
	if (!status)
		status = op_spec_read(&request->spec, "oparchive", &report, err);
	if (!status && (archive_add_binaries(&archive, &report, err) ||
			add_sessions(&archive, &request->spec, err)))
		status = -1;
	if (!status && request->list)
		list_files(&archive);
	else if (!status)
		status = archive_write(&archive, report.symbolizer, err);
	archive_free(&archive);
	op_spec_free(&request->spec, &report);
	return status;
}

APPLET(oparchive, .name = "oparchive",
       .summary = "OProfile's archive of a session and its binaries",
       .usage = "-o DIR [OPTIONS] [PROFILE SPECIFICATION]",
       .example = "oparchive -o run1\nopreport -l archive:run1", .options = oparchive_options,
       .style = OPTIONS_WITH_OPERANDS | OPTIONS_BY_PREFIX,
       .request_bytes = sizeof(struct oparchive_request), .run = oparchive_run,
       .main = op_spec_main);
