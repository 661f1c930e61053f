//build: FEATURE_OPROFILE_SPEC

/* Finds the sessions that a specification names, and reads them. */

#include <fnmatch.h>
#include <limits.h>

#include "applets/oprofile/common.h"
#include "applets/oprofile/events.h"
#include "applets/oprofile/spec_terms.h"
#include "core/base/text.h"
#include "core/session/session.h"
#include "core/sys/file.h"
#include "core/sys/memory.h"

static const char *last_value(const struct op_spec *spec, enum op_tag tag)
{
	const char *last = NULL;

	vec_each(&spec->terms, term)
		if (op_term_value(spec, term, tag))
			last = op_term_value(spec, term, tag);
	return last;
}

/* OProfile keeps a file for each image, under these directories. */
static bool holds_oprofile_samples(const char *session)
{
	char root[PATH_MAX], kernel[PATH_MAX];

	TEXT_FORMAT(root, "%s/{root}", session);
	TEXT_FORMAT(kernel, "%s/{kern}", session);
	return !sys_access(root, F_OK) || !sys_access(kernel, F_OK);
}

bool op_setting(const struct profile_run *run, const char *name, char *value, size_t size)
{
	const char *word = run->settings;

	/* The words after "--" are the command's. */
	for (; *(word = text_skip_space(word)) && !text_after(word, "-- ");
	     word += strcspn(word, " ")) {
		const char *rest = text_after(word, name);

		if (rest && (!*rest || *rest == ' ' || *rest == '=')) {
			rest += *rest == '=';
			return text_format(value, size, "%.*s", (int)strcspn(rest, " "), rest);
		}
	}
	return false;
}

static int read_session(struct op_spec *spec, const char *session, struct report *report,
			struct err *err)
{
	struct profile profile = { 0 };
	char path[PATH_MAX], vmlinux[sizeof(profile.run.settings)];
	u32 *id;
	int rc;

	TEXT_FORMAT(path, "%s/" OPROFILE_FILE, session);
	if (sys_access(path, F_OK) == -ENOENT) {
		if (holds_oprofile_samples(session))
			return err_set(err,
				       "%s holds OProfile's own sample files, which opbox cannot "
				       "read; use OProfile's opreport, or record again",
				       session);
		return err_set(err,
			       "No sample found: %s holds no profile; record with operf or "
			       "opcontrol, or give --session-dir",
			       session);
	}
	spec->recorded_images[0] = 0;
	rc = store_read(&profile, path, err);
	if (!rc) {
		spec->backend = op_backend(profile.run.cpu, profile.run.isa);
		op_setting(&profile.run, "--image", spec->recorded_images,
			   sizeof(spec->recorded_images));
		if (op_setting(&profile.run, "--vmlinux", vmlinux, sizeof(vmlinux)))
			symbolizer_use_vmlinux(report->symbolizer, vmlinux);
		rc = report_add(report, &profile, path, err);
	}
	profile_free(&profile);
	if (rc)
		return -1;
	id = vec_push(&spec->file_ids);
	if (id)
		*id = strings_intern(&spec->strings, path);
	return id && *id != NONE ? 0 : err_memory(err);
}

static int read_named(struct op_spec *spec, const char *samples, const char *name,
		      struct report *report, struct err *err)
{
	char session[PATH_MAX];

	vec_each(&spec->terms, term) {
		const char *pattern = op_term_value(spec, term, TAG_SESSION_EXCLUDE);

		if (pattern && !fnmatch(pattern, name, 0))
			return 0;
	}
	if (*name == '.' || *name == '/')
		TEXT_COPY(session, name);
	else
		TEXT_FORMAT(session, "%s/%s", samples, name);
	return read_session(spec, session, report, err);
}

static int read_side(struct op_spec *spec, struct report *report, struct err *err)
{
	const char *archive = last_value(spec, TAG_ARCHIVE);
	const char *dir = spec->session_dir ? spec->session_dir : op_default_session_dir();
	char samples[PATH_MAX], absolute[PATH_MAX];

	if (archive)
		TEXT_FORMAT(samples, "%s" OPCONTROL_SESSION_DIR "/samples", archive);
	else
		TEXT_FORMAT(samples, "%s/samples", sys_realpath(dir, absolute) ? dir : absolute);
	if (!spec->session_dir && (archive || spec->side == SIDE_NEW))
		applet_say("Using %s/ for samples directory.", samples);
	if (!last_value(spec, TAG_SESSION))
		return read_named(spec, samples, "current", report, err);
	vec_each(&spec->terms, term) {
		const char *name = op_term_value(spec, term, TAG_SESSION);

		if (name && read_named(spec, samples, name, report, err))
			return -1;
	}
	return 0;
}

static bool add_word(word_list *list, const char *word)
{
	const char **slot = vec_push(list);

	if (slot)
		*slot = word;
	return slot;
}

static bool add_binary_dir(struct op_spec *spec, const char *dir)
{
	size_t size = strlen(dir) + 1;
	char *copy = sys_alloc(size);

	if (copy && add_word(&spec->symfs, copy))
		return text_copy(copy, size, dir);
	sys_free(copy);
	return false;
}

static bool list_binary_dirs(struct op_spec *spec)
{
	char dir[PATH_MAX];

	vec_each(&spec->terms, term)
		if (term->tag == TAG_ARCHIVE &&
		    !add_binary_dir(spec, strings_get(&spec->strings, term->value)))
			return false;
	vec_each(&spec->image_paths, list)
		for (const char *rest = *list; text_next_item(&rest, dir, sizeof(dir));)
			if (!add_binary_dir(spec, dir))
				return false;
	return !spec->root || add_binary_dir(spec, spec->root);
}

bool op_spec_shows(const struct report_event *event)
{
	return event->busy.samples && !(event->flags & EVENT_IS_TIMING);
}

static int load_side(struct op_spec *spec, const char *command, struct report *report,
		     struct err *err)
{
	bool filtered = false;

	report->side = spec->side;
	if (read_side(spec, report, err))
		return err_set(err, "%s error: %s", command, err->text);
	vec_each(&report->events, event) {
		if (report_shows(report, event) && op_spec_shows(event))
			return 0;
		filtered |= report_shows(report, event) && event->unselected.samples;
	}
	if (filtered || !spec->file_ids.len)
		return err_set(err,
			       "error: no sample files found: profile specification too strict ?");
	op_show_findings(&report->findings);
	return err_set(err,
		       "%s error: No sample found: the profile is empty; record for longer, or "
		       "with a lower count",
		       command);
}

static int load(struct op_spec *spec, const char *command, struct report *report, struct err *err)
{
	report->select = op_spec_selects;
	report->filter = spec;
	if (list_binary_dirs(spec))
		report->symbolizer = symbolizer_new(&spec->symfs, err);
	else
		err_memory(err);
	if (!report->symbolizer)
		return -1;
	for (u32 side = spec->compares ? SIDES : 1; side--;) {
		spec->side = side;
		if (load_side(spec, command, report, err))
			return -1;
	}
	vec_each(&spec->file_ids, id)
		if (!add_word(&spec->files, strings_get(&spec->strings, *id)))
			return err_memory(err);
	return 0;
}

/* OProfile's words for a missing binary stand in for the finding. */
static void warn(struct report *report)
{
	vec_each(&report->images, image)
		if (symbolizer_binary(report->symbolizer, image->key.binary).is_missing)
			applet_say("warning: %s could not be found.",
				   report_text(report, image->key.path));
	vec_each(&report->findings.list, finding)
		finding->shown |= !strcmp(finding->code, finding_code_name(FINDING_IMAGE_MISSING));
	op_show_findings(&report->findings);
}

int op_spec_read(struct op_spec *spec, const char *command, struct report *report, struct err *err)
{
	if (load(spec, command, report, err)) {
		applet_say("%s", err->text);
		return EXIT_FAILED;
	}
	warn(report);
	return EXIT_DONE;
}

void op_spec_free(struct op_spec *spec, struct report *report)
{
	symbolizer_free(report->symbolizer);
	report_free(report);
	vec_free(&spec->terms);
	vec_free(&spec->files);
	vec_free(&spec->file_ids);
	vec_each(&spec->symfs, dir)
		sys_free((char *)*dir);
	vec_free(&spec->symfs);
	strings_free(&spec->strings);
}
